package space

import "container/heap"

// A queue gives its cheapest item first, and of equals the newest, which makes a
// search go deep among ties.
type queue[T any] struct {
	entries []entry[T]
	pushed  int
}

type entry[T any] struct {
	item T
	cost float64
	age  int
}

func (q *queue[T]) push(item T, cost float64) {
	q.pushed++
	heap.Push(q, entry[T]{item, cost, q.pushed})
}

func (q *queue[T]) pop() (T, float64) {
	e := heap.Pop(q).(entry[T])
	return e.item, e.cost
}

func (q *queue[T]) Len() int      { return len(q.entries) }
func (q *queue[T]) Swap(i, j int) { q.entries[i], q.entries[j] = q.entries[j], q.entries[i] }
func (q *queue[T]) Push(e any)    { q.entries = append(q.entries, e.(entry[T])) }

func (q *queue[T]) Less(i, j int) bool {
	a, b := &q.entries[i], &q.entries[j]
	return a.cost < b.cost || a.cost == b.cost && a.age > b.age
}

func (q *queue[T]) Pop() any {
	last := q.entries[len(q.entries)-1]
	q.entries = q.entries[:len(q.entries)-1]
	return last
}
