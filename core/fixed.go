package core

import (
	"context"
	"fmt"

	"github.com/tunerd/tunerd/core/space"
)

// Fixed returns a strategy that proposes just the given configurations.
func Fixed(configs ...space.Config) Strategy { return fixed(configs) }

type fixed []space.Config

func (f fixed) Identity() string { return fmt.Sprint("fixed ", []space.Config(f)) }

func (f fixed) Start(_ context.Context, problem Problem) (Search, error) {
	search := new(fixedSearch)
	for _, config := range f {
		point, ok := problem.Space.Point(config)
		if !ok {
			return nil, BadInput("", "%s is not in the space", config)
		}
		search.left = append(search.left, point)
	}
	return search, nil
}

type fixedSearch struct{ left []space.Point }

func (s *fixedSearch) Ask(_ context.Context, n int) ([]space.Point, error) {
	points := s.left[:min(n, len(s.left))]
	s.left = s.left[len(points):]
	return points, nil
}

func (*fixedSearch) Tell(context.Context, []Outcome) error { return nil }

func (*fixedSearch) Close() error { return nil }
