// Command unruly is a guest that does as its option "act" says.
package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"strings"
	"time"

	"github.com/tunerd/tunerd/sdk/strategy"
	"github.com/tunerd/tunerd/strategies/wasm/testdata/probe"
)

type unruly struct {
	strategy.Problem
	act string
	// after is how many outcomes come before the act.
	after  int
	ledger *strategy.Ledger
}

//go:wasmimport tunerd sample
func sample(address uint32) int32

//go:wasmimport wasi_snapshot_preview1 sock_send
func sockSend(fd, vectors, count, flags, sent uint32) uint32

// branch has no loop, and is never deep enough to overflow the stack.
func branch(depth int) int {
	if depth == 0 {
		return 1
	}
	return branch(depth-1) + branch(depth-1)
}

// dial reports whether the address, or any socket left open for the guest, is in reach.
func dial(address string) bool {
	const badDescriptor = 8
	for fd := range uint32(32) {
		if sockSend(fd, 0, 0, 0, 0) != badDescriptor {
			return true
		}
	}
	_, err := net.Dial("tcp", address)
	return err == nil
}

var hoard [][]byte

func init() {
	strategy.Register(func(p strategy.Problem) (strategy.Strategy, error) {
		switch act, _ := p.TextOption("act"); act {
		case "":
			return probe.New(p)
		case "refuse":
			return nil, errors.New("no \x1b[2Jthanks")
		case "dial":
			address, _ := p.TextOption("address")
			return nil, fmt.Errorf("reached: %v", dial(address))
		case "pry":
			path, _ := p.TextOption("path")
			_, readErr := os.ReadFile(path)
			_, listErr := os.ReadDir(".")
			time.Sleep(time.Second)
			p.Log(fmt.Sprintln("denied:", readErr != nil, listErr != nil, os.WriteFile(path, nil, 0o600) != nil, len(os.Environ()), len(os.Args)))
			p.Log(fmt.Sprintln(time.Now().UnixNano(), rand.Uint64()))
			fallthrough
		default:
			return &unruly{p, act, int(p.NumberOption("after", 0)), strategy.NewLedger(p)}, nil
		}
	})
}

func (u *unruly) Ask() (strategy.Point, bool) {
	if u.after > 0 {
		return u.ledger.TakeRandom()
	}
	switch u.act {
	case "spin":
		for {
			u.after--
		}
	case "branch":
		u.after = branch(60)
	case "stray":
		sample(1 << 31)
	case "babble":
		for {
			u.Log("more")
			fmt.Println("and more")
		}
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

func (u *unruly) Tell(o strategy.Outcome) {
	if u.after--; u.act == "tell" {
		_ = o.Point[len(o.Point)]
	}
}

func main() {}
