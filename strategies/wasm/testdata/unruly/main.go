// Command unruly is a guest that does as its option "act" says.
package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"time"

	"github.com/tunerd/tunerd/sdk/strategy"
	"github.com/tunerd/tunerd/strategies/wasm/testdata/probe"
)

type unruly struct {
	strategy.Problem
	act string
}

var hoard [][]byte

func init() {
	strategy.Register(func(p strategy.Problem) (strategy.Strategy, error) {
		switch act, _ := p.TextOption("act"); act {
		case "":
			return probe.New(p)
		case "refuse":
			return nil, errors.New("no \x1b[2Jthanks")
		case "pry":
			path, _ := p.TextOption("path")
			_, readErr := os.ReadFile(path)
			_, listErr := os.ReadDir(".")
			time.Sleep(time.Second)
			p.Log(fmt.Sprintln("denied:", readErr != nil, listErr != nil, os.WriteFile(path, nil, 0o600) != nil, len(os.Environ()), len(os.Args)))
			p.Log(fmt.Sprintln(time.Now().UnixNano(), rand.Uint64()))
			fallthrough
		default:
			return unruly{p, act}, nil
		}
	})
}

func (u unruly) Ask() (strategy.Point, bool) {
	switch u.act {
	case "panic":
		fmt.Print(strings.Repeat("chatter\n", 100_000))
		panic("the model is singular")
	case "exit":
		os.Exit(3)
	case "hoard":
		for {
			hoard = append(hoard, make([]byte, 32<<20))
		}
	case "flood":
		for range 20_000 {
			u.Log(strings.Repeat("x", 5000))
		}
	case "short":
		return strategy.Point{}, true
	}
	return u.Sample()
}

func (u unruly) Tell(o strategy.Outcome) { _ = o.Point[len(o.Point)] }

func main() {}
