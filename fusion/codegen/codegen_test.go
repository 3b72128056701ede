package codegen_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/tunerd/tunerd/backends/cpu"
	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/fusion/codegen"
	"github.com/tunerd/tunerd/fusion/graph"
)

func TestNamesDoNotReachTheKernel(t *testing.T) {
	generate := func(text string) codegen.Kernel {
		made, err := codegen.Generate(groupOf(t, text), codegen.CUDA, gpu)
		must(t, err)
		return made
	}
	first := generate("x f32 4 8, b f32 8; h = x + b; y = softmax(h); y")
	if renamed := generate("bias f32 8, row f32 4 8; vec = softmax(row + bias); vec"); !reflect.DeepEqual(first, renamed) {
		t.Errorf("the kernels differ:\n%s\n%s", first.Source, renamed.Source)
	}
	for _, other := range []string{"x f32 8 4, b f32 4", "x f32 4 8, b f16 8"} {
		if generate(other+"; y = softmax(x + b); y").Source == first.Source {
			t.Errorf("%s has the same source", other)
		}
	}
}

func TestFitsCountsLiveValues(t *testing.T) {
	// Every term is computed before the first is added.
	wide := func(terms int) string {
		text, sum := "x f64 64;", "x"
		for i := range terms {
			text, sum = text+fmt.Sprintf("t%d = x * %[1]d;", i), fmt.Sprintf("%s + t%d", sum, i)
		}
		return text + "y = " + sum + "; y"
	}
	must(t, codegen.Fits(groupOf(t, wide(20)), codegen.CUDA, gpu))
	must(t, codegen.Fits(groupOf(t, wide(120)), codegen.C, cpu.Host()))
	if err := codegen.Fits(groupOf(t, wide(120)), codegen.CUDA, gpu); err == nil || !strings.Contains(err.Error(), "registers") {
		t.Errorf("120 live doubles give %v", err)
	}
	cramped := core.Device{Limits: map[string]int64{kernel.LimitSharedMemory: 256}}
	if err := codegen.Fits(groupOf(t, groups[len(groups)-1]), codegen.OpenCL, cramped); err == nil || !strings.Contains(err.Error(), "shared memory") {
		t.Errorf("attention in 256 bytes gives %v", err)
	}
}

func TestEveryShapeHasAConfiguration(t *testing.T) {
	small := core.Device{Limits: map[string]int64{kernel.LimitThreads: 96, kernel.LimitSharedMemory: 16 << 10}}
	smallCPU := core.Device{Host: true, Limits: map[string]int64{kernel.LimitThreads: 1024, kernel.LimitSharedMemory: 32 << 10}}
	rng := rand.New(rand.NewPCG(3, 4))
	for range 8 * (1 + 10**thorough) {
		size := func() int { return []int{1, 2, 3, 5, 8, 17, 33, 64, 100, 257, 1024, 5003}[rng.IntN(12)] }
		of := []string{"f16", "f32", "f64"}[rng.IntN(3)]
		for _, form := range []string{
			"x T A B, c T B; y = x + c; y", "x T A B; y = layernorm(x); y", "a T A B, b T B C; y = matmul(a, b); y",
			"q T A B, k T C B, v T C D; y = attention(q, k, v); y",
		} {
			text := strings.NewReplacer("T", of, "A", fmt.Sprint(size()), "B", fmt.Sprint(size()), "C", fmt.Sprint(size()), "D", fmt.Sprint(size())).Replace(form)
			for i, device := range []core.Device{cpu.Host(), gpu, small, smallCPU} {
				if _, err := codegen.Generate(groupOf(t, text), []codegen.Dialect{codegen.C, codegen.CUDA, codegen.OpenCL, codegen.OpenCL}[i], device); err != nil {
					t.Errorf("%s on device %d: %v", text, i, err)
				}
			}
		}
	}
}

func TestLargeTensorsGetLongIndices(t *testing.T) {
	const rows, columns = 32771, 65521
	text := fmt.Sprintf("r f32 %d 1, c f32 %d; y = float16(r + c); y", rows, columns)
	if made, err := codegen.Generate(groupOf(t, text), codegen.CUDA, gpu); err != nil || !strings.Contains(made.Source, "typedef unsigned long long idx;") {
		t.Errorf("a GPU's indices are not long (%v)", err)
	}
	if *thorough == 0 {
		return // The result takes over 4 GB.
	}
	group, m := groupOf(t, text), onC(t)
	// The generator has no limit of its own, so go past 2^31.
	for _, tensor := range []*graph.Tensor{group.Inputs[0], group.Ops[0].Out, group.Outputs[0]} {
		tensor.Shape[0] = rows + 10
	}
	group.Domain = group.Outputs[0].Shape
	inputs := dataOf(group, func(input, i int) float64 { return float64(i % 31 << (5 * input)) })
	loaded, args := m.load(t, jobs(t, group, m.dialect, m.described, 0, nil)[0], inputs)
	_, err := loaded.Run(kernel.RunOptions{})
	must(t, err)
	raw := make([]byte, 2)
	for i := group.Domain.Size() - 1; i >= 0; i -= 10007 {
		must(t, args[2].Buffer.Read(2*int64(i), raw))
		if got, want := decode(kernel.Float16, raw), float64(i/columns%31+i%columns%31<<5); got != want {
			t.Fatalf("element %d is %g, want %g", i, got, want)
		}
	}
}
