package strategy

import (
	"errors"
	"unsafe"
)

var (
	problem *imported
	search  Strategy
)

//go:wasmexport tunerd_abi_v1
func abiVersion() {}

//go:wasmexport tunerd_start
func start() {
	if registered == nil {
		hostFail("call strategy.Register from an init function: main does not run")
	}
	problem = newImported()
	var err error
	search, err = registered(problem)
	var option *OptionError
	if errors.As(err, &option) {
		hostRejectOption(option.Name, option.Cause)
	} else if err != nil {
		hostFail(err.Error())
	}
}

//go:wasmexport tunerd_ask
func ask(n int32) {
	for range n {
		p, ok := search.Ask()
		if !ok {
			return
		}
		hostPropose(problem.address(p))
	}
}

//go:wasmexport tunerd_tell
func tell(status int32, loss, buildSeconds, measureSeconds float64) {
	p := make(Point, problem.width)
	hostToldPoint(unsafe.SliceData(p))
	search.Tell(Outcome{p, Status(status), loss, buildSeconds, measureSeconds})
}
