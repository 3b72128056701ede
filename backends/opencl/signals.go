package opencl

import (
	"sync"
	"syscall"

	"github.com/ebitengine/purego"
)

// signalAction has room for any system's struct sigaction.
type signalAction [32]uint64

var sigaction = sync.OnceValue(func() (call func(signal int32, set, old *signalAction) int32) {
	purego.RegisterLibFunc(&call, purego.RTLD_DEFAULT, "sigaction")
	return call
})

// llvmSignals are those that LLVM takes over when a driver first compiles.
var llvmSignals = []syscall.Signal{
	syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGPIPE,
	syscall.SIGILL, syscall.SIGTRAP, syscall.SIGABRT, syscall.SIGFPE, syscall.SIGBUS, syscall.SIGSEGV,
	syscall.SIGQUIT, syscall.SIGSYS, syscall.SIGXCPU, syscall.SIGXFSZ,
}

// keepSignalHandlers returns a function that puts the present handlers back. Go needs
// its own to turn a fault into a panic, and to deliver or ignore a signal.
func keepSignalHandlers() (restore func()) {
	saved := make([]signalAction, len(llvmSignals))
	for i, signal := range llvmSignals {
		sigaction()(int32(signal), nil, &saved[i])
	}
	return func() {
		for i, signal := range llvmSignals {
			sigaction()(int32(signal), &saved[i], nil)
		}
	}
}
