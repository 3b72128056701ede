package plugins

import (
	"strings"
	"sync"
)

// keptBytes is how much of the start, and of the end, an [Output] keeps.
const keptBytes = 8 << 10

// Output collects what a process writes, up to a cap. The start holds a
// compiler's first error and the end a program's last words, so it keeps both.
type Output struct {
	mu         sync.Mutex
	head, tail []byte
	total      int
}

func (o *Output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.total += len(p)
	room := min(len(p), keptBytes-len(o.head))
	o.head = append(o.head, p[:room]...)
	o.tail = append(o.tail, p[max(room, len(p)-keptBytes):]...)
	o.tail = o.tail[max(0, len(o.tail)-keptBytes):]
	return len(p), nil
}

// String returns the text as valid UTF-8, with a mark where some was left out.
func (o *Output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	gap := ""
	if o.total > len(o.head)+len(o.tail) {
		gap = "\n[...]\n"
	}
	return strings.ToValidUTF8(string(o.head)+gap+string(o.tail), "\uFFFD")
}
