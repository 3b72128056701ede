package kernel

import (
	"context"
	_ "embed" // for the matching kernel's source
	"fmt"
	"math"
	"os"

	"github.com/tunerd/tunerd/core/expr"
)

//go:embed match.cl
var matchSource string

// Arrays smaller than these are quicker to read than the kernel is to build.
const (
	matchFromBytes       = 1 << 20
	matchFromBytesOnHost = 32 << 20
)

// matchTypes numbers the types as the kernel does. Others must be equal.
var matchTypes = map[Type]int64{Float16: 1, BFloat16: 2, Float32: 3, Float64: 4}

var matchParams = []Param{
	{Name: "got", Type: Uint32, Array: true}, {Name: "want", Type: Uint32, Array: true}, {Name: "verdict", Type: Int32, Array: true},
	{Name: "words", Type: Int64, Size: 8}, {Name: "type", Type: Int32, Size: 4},
	{Name: "absolute", Type: Float32, Size: 4}, {Name: "relative", Type: Float32, Size: 4},
}

// matcher holds the kernel that compares arrays on the device.
type matcher struct {
	binary  *Binary
	verdict Buffer
	kernels map[match]Kernel
}

type match struct {
	got  elements
	want Buffer
	tolerance
}

// forget unloads the kernels, whose buffers are about to be freed.
func (m *matcher) forget() {
	for _, k := range m.kernels {
		k.Unload()
	}
	clear(m.kernels)
}

// matchOnDevice returns how many leading bytes are known to agree: all whole words,
// or none. The host compares the rest.
func (b *bench) matchOnDevice(got elements, want Buffer, t tolerance) (int64, error) {
	size := got.count * int64(got.typ.Size())
	if b.language == "" || size < matchFromBytes || b.info.Host && size < matchFromBytesOnHost {
		return 0, nil
	}
	key := match{got, want, t}
	if b.matcher.kernels[key] == nil {
		if err := b.loadMatch(key, size); err != nil {
			return 0, err
		}
	}
	var verdict [8]byte
	if err := b.matcher.verdict.Write(0, verdict[:]); err != nil {
		return 0, err
	}
	if _, err := b.matcher.kernels[key].Run(RunOptions{}); err != nil {
		return 0, err
	}
	err := b.matcher.verdict.Read(0, verdict[:])
	if ran, differs := verdict[0] == 1, verdict[4] != 0; !ran || differs {
		return 0, err
	}
	return size &^ 3, err
}

func (b *bench) loadMatch(key match, size int64) error {
	m := &b.matcher
	launch := Launch{Block: [3]int64{min(256, max(1, b.info.Limits[LimitThreads])), 1, 1}, Grid: [3]int64{min(size/4096, 1<<16), 1, 1}}
	if m.binary == nil {
		unit := Unit{Language: b.language, Source: matchSource, Name: "tunerd_match", Dir: os.TempDir(), Params: matchParams, Launch: launch}
		binary, err := compileInScratch(context.Background(), b.backend, unit, b.info)
		if err != nil {
			// Not wrapped: a failure here is no fault of the configuration.
			return fmt.Errorf("building the kernel that compares outputs: %s", err.Error())
		}
		if m.verdict, err = b.device.Alloc(8); err != nil {
			return err
		}
		m.binary, m.kernels = &binary, map[match]Kernel{}
	}
	args := []Argument{{Buffer: key.got.buffer, Length: size}, {Buffer: key.want, Length: size}, {Buffer: m.verdict, Length: 8}}
	// Narrowed a little, so that rounding on the device accepts nothing extra.
	narrow := func(x float64) expr.Value { return expr.Float(min(x*0.999, math.MaxFloat32)) }
	for _, value := range []expr.Value{expr.Int(size / 4), expr.Int(matchTypes[key.got.typ]), narrow(key.absolute), narrow(key.relative)} {
		encoded, err := matchParams[len(args)].Type.encode(value)
		if err != nil {
			return err
		}
		args = append(args, Argument{Bytes: encoded})
	}
	for i := range args {
		args[i].Param = matchParams[i]
	}
	k, err := b.device.Load(*m.binary, launch, args)
	if err == nil {
		m.kernels[key] = k
	}
	return err
}
