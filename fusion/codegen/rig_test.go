package codegen_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/x448/float16"

	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/core/space"
	"github.com/tunerd/tunerd/fusion/codegen"
	"github.com/tunerd/tunerd/fusion/eval"
	"github.com/tunerd/tunerd/fusion/graph"
)

func must(t testing.TB, err error) {
	t.Helper()
	if failure, ok := errors.AsType[*core.Failure](err); ok {
		t.Fatalf("%s\n%s", failure.Message, failure.Log)
	} else if err != nil {
		t.Fatal(err)
	}
}

var typeNames = map[string]kernel.Type{"f16": kernel.Float16, "bf16": kernel.BFloat16, "f32": kernel.Float32, "f64": kernel.Float64}

// groupOf reads "x f32 3 5, b f16 5; h = x + b; y = relu(h); h y" as one group.
func groupOf(t testing.TB, text string) *graph.Group {
	t.Helper()
	parts, b := strings.Split(text, ";"), graph.NewBuilder(nil)
	for input := range strings.SplitSeq(parts[0], ",") {
		words, shape := strings.Fields(input), graph.Shape{}
		for _, word := range words[2:] {
			n, err := strconv.Atoi(word)
			must(t, err)
			shape = append(shape, n)
		}
		must(t, b.Input(words[0], typeNames[words[1]], shape))
	}
	for _, statement := range parts[1 : len(parts)-1] {
		must(t, b.Statement(strings.TrimSpace(statement)))
	}
	for _, output := range strings.Fields(parts[len(parts)-1]) {
		must(t, b.Output(output))
	}
	whole, _ := b.Graph()
	var ops []*graph.Op
	domain := graph.Shape{1}
	for _, op := range whole.Ops {
		if ops = append(ops, op); op.Kind.Compound() {
			ops = append(ops[:len(ops)-1], op.Primitives()...)
		}
		if domain, _ = graph.Broadcast(domain, op.Out.Shape); op.Kind.Reduction() {
			domain, _ = graph.Broadcast(domain, op.Args[0].Tensor.Shape)
		}
	}
	return &graph.Group{Graph: *graph.Computing(ops, whole.Outputs), Domain: domain}
}

// A job is a group's kernel under one configuration.
type job struct {
	codegen.Kernel
	group  *graph.Group
	config space.Config
}

// jobs gives the default configuration, and then some random ones.
func jobs(t testing.TB, group *graph.Group, dialect codegen.Dialect, device core.Device, others int, rng *rand.Rand) (all []job) {
	t.Helper()
	made, err := codegen.Generate(group, dialect, device)
	must(t, err)
	points, err := space.New(made.Space)
	must(t, err)
	must(t, points.CheckDefaults())
	for point := range points.Defaults() {
		all = append(all, job{made, group, points.Config(point)})
		break
	}
	for range others {
		point, err := points.Sample(rng)
		must(t, err)
		all = append(all, job{made, group, points.Config(point)})
	}
	return all
}

func (j job) unit(t testing.TB, language kernel.Language) kernel.Unit {
	t.Helper()
	unit := kernel.Unit{Language: language, Name: j.Spec.Name, Flags: j.Spec.Flags, Dir: ".", Scratch: t.TempDir(), OpenMP: language == kernel.C}
	for i, name := range j.config.Names {
		unit.Source += fmt.Sprintf("#define %s %s\n", name, j.config.Values[i].Macro())
	}
	unit.Source += j.Source
	extent := func(sources []string) [3]int64 {
		sizes := [3]int64{1, 1, 1}
		for i, source := range sources {
			parsed, err := expr.Parse(source)
			must(t, err)
			value, err := parsed.Eval(j.config.Get)
			must(t, err)
			sizes[i], _ = value.Int()
		}
		return sizes
	}
	unit.Launch = kernel.Launch{Block: extent(j.Spec.Block), Grid: extent(j.Spec.Grid)}
	for _, arg := range j.Spec.Args {
		unit.Params = append(unit.Params, kernel.Param{Name: arg.Name, Type: kernel.Type(arg.Type), Array: true})
	}
	return unit
}

func encode(of kernel.Type, values []float64) (raw []byte) {
	for _, x := range values {
		switch of {
		case kernel.Float16:
			raw = binary.LittleEndian.AppendUint16(raw, float16.Fromfloat32(float32(x)).Bits())
		case kernel.BFloat16:
			raw = binary.LittleEndian.AppendUint16(raw, uint16(math.Float32bits(float32(x))>>16))
		case kernel.Float32:
			raw = binary.LittleEndian.AppendUint32(raw, math.Float32bits(float32(x)))
		default:
			raw = binary.LittleEndian.AppendUint64(raw, math.Float64bits(x))
		}
	}
	return raw
}

func decode(of kernel.Type, raw []byte) float64 {
	switch of {
	case kernel.Float16:
		return float64(float16.Frombits(binary.LittleEndian.Uint16(raw)).Float32())
	case kernel.BFloat16:
		return float64(math.Float32frombits(uint32(binary.LittleEndian.Uint16(raw)) << 16))
	case kernel.Float32:
		return float64(math.Float32frombits(binary.LittleEndian.Uint32(raw)))
	}
	return math.Float64frombits(binary.LittleEndian.Uint64(raw))
}

// data holds each input's elements.
type data map[*graph.Tensor][]float64

func dataOf(group *graph.Group, element func(input, index int) float64) data {
	d := data{}
	for n, input := range group.Inputs {
		d[input] = make([]float64, input.Shape.Size())
		for i := range d[input] {
			d[input][i] = element(n, i)
		}
		input.Type.Round(d[input])
	}
	return d
}

// poison is NaN in every type.
const poison = 0xff

// load puts a unit and its arrays on a device. The guards hold NaN, which shows if they are read.
func (m machine) load(t testing.TB, j job, inputs data) (kernel.Kernel, []kernel.Argument) {
	t.Helper()
	unit := m.prepare(j.unit(t, m.dialect))
	built, err := m.backend.Compile(t.Context(), unit, m.real)
	must(t, err)
	var args []kernel.Argument
	for i, tensor := range append(j.group.Inputs[:len(j.group.Inputs):len(j.group.Inputs)], j.group.Outputs...) {
		buffer, err := m.opened.Alloc(tensor.Bytes())
		must(t, err)
		t.Cleanup(buffer.Free)
		must(t, buffer.Fill(-kernel.GuardSize, tensor.Bytes()+2*kernel.GuardSize, poison))
		must(t, buffer.Write(0, encode(tensor.Type, inputs[tensor])))
		args = append(args, kernel.Argument{Param: unit.Params[i], Buffer: buffer, Length: tensor.Bytes()})
	}
	loaded, err := m.opened.Load(built, unit.Launch, args)
	must(t, err)
	t.Cleanup(loaded.Unload)
	return loaded, args
}

// run returns each output's elements.
func (m machine) run(t testing.TB, j job, inputs data) (outputs [][]float64) {
	t.Helper()
	loaded, args := m.load(t, j, inputs)
	_, err := loaded.Run(kernel.RunOptions{})
	must(t, err)
	for _, arg := range args[len(j.group.Inputs):] {
		raw := make([]byte, arg.Length+2*kernel.GuardSize)
		must(t, arg.Buffer.Read(-kernel.GuardSize, raw))
		if guard := bytes.Repeat([]byte{poison}, kernel.GuardSize); !bytes.HasPrefix(raw, guard) || !bytes.HasSuffix(raw, guard) {
			t.Errorf("%s: a store went past %s", j.config, arg.Name)
		}
		var values []float64
		for at := int64(0); at < arg.Length; at += int64(arg.Type.Size()) {
			values = append(values, decode(arg.Type, raw[kernel.GuardSize+at:]))
		}
		outputs = append(outputs, values)
	}
	return outputs
}

// rounding gives a type's greatest relative error, and its least step.
var rounding = map[kernel.Type][2]float64{
	kernel.Float16: {0x1p-10, 0x1p-24}, kernel.BFloat16: {0x1p-7, 0x1p-126}, kernel.Float32: {0x1p-23, 0x1p-126}, kernel.Float64: {0x1p-52, 0},
}

// check allows each element only the rounding error that the evaluator foresees.
func (m machine) check(t testing.TB, j job, inputs data) {
	t.Helper()
	evaluation := eval.New(&j.group.Graph, func(input *graph.Tensor) []float64 { return inputs[input] })
	evaluation.Errors = true
	for n, got := range m.run(t, j, inputs) {
		of := j.group.Outputs[n].Type
		value := evaluation.Take(t.Context(), j.group.Outputs[n])
		want := append([]float64(nil), value.Data...)
		of.Round(want)
		for i := range want {
			slack := 2*float64(value.Error[i]) + rounding[of][0]*math.Abs(want[i]) + rounding[of][1]
			if math.IsInf(want[i], 0) {
				slack = 0
			}
			if got[i] != want[i] && !(math.Abs(got[i]-want[i]) <= slack) && !(math.IsNaN(got[i]) && math.IsNaN(want[i])) {
				t.Fatalf("%s: element %d of %s is %g, want %g within %g", j.config, i, j.group.Outputs[n].Name, got[i], want[i], slack)
			}
		}
	}
}
