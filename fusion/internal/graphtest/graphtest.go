// Package graphtest makes graphs for tests, by hand and at random.
package graphtest

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/fusion/graph"
)

// Source is a graph as a user writes it.
type Source struct {
	Inputs       []graph.Tensor
	Ops, Outputs []string
}

// Parse reads "x 4 8, w float16 8; h = x * w; y = relu(h); y": inputs, statements and outputs.
func Parse(text string) Source {
	parts := strings.Split(text, "; ")
	s := Source{Ops: parts[1 : len(parts)-1], Outputs: strings.Fields(parts[len(parts)-1])}
	for input := range strings.SplitSeq(parts[0], ",") {
		words := strings.Fields(input)
		t := graph.Tensor{Name: words[0], Type: kernel.Float32}
		for _, word := range words[1:] {
			if n, err := strconv.Atoi(word); err == nil {
				t.Shape = append(t.Shape, n)
			} else {
				t.Type = kernel.Type(word)
			}
		}
		s.Inputs = append(s.Inputs, t)
	}
	return s
}

// Build returns the graph, or its first fault.
func (s Source) Build() (*graph.Graph, error) {
	b := graph.NewBuilder(nil)
	for _, t := range s.Inputs {
		if err := b.Input(t.Name, t.Type, t.Shape); err != nil {
			return nil, err
		}
	}
	for _, op := range s.Ops {
		if err := b.Statement(op); err != nil {
			return nil, err
		}
	}
	for _, name := range s.Outputs {
		if err := b.Output(name); err != nil {
			return nil, err
		}
	}
	g, _ := b.Graph()
	return g, nil
}

// Graph is Build for a source that has no fault.
func (s Source) Graph(t testing.TB) *graph.Graph {
	t.Helper()
	g, err := s.Build()
	if err != nil {
		t.Fatalf("%v in\n%s", err, s)
	}
	return g
}

// String is the source as a pipeline's [graph].
func (s Source) String() string {
	text := "[graph]\n"
	for _, t := range s.Inputs {
		text += fmt.Sprintf("inputs.%s = { type = %q, shape = %s }\n", t.Name, t.Type, t.Shape)
	}
	return text + fmt.Sprintf("ops = [\n  \"%s\",\n]\noutputs = [\"%s\"]\n", strings.Join(s.Ops, "\",\n  \""), strings.Join(s.Outputs, `", "`))
}

// forms are valid in Python too. Each # is a tensor.
var forms = strings.Split(`# + #|# - #|# * #|# / #|-# * 0.3|1.5 - #|# ** 2|abs(#) ** 1.5|maximum(#, #)|minimum(#, 0.25)|square(#)|`+
	`where(# > #, #, 0.1)|where(# <= 0.2, #, #)|(# < #) * #|(# >= 0) + (# != #)|# == max(#)|`+
	`exp(#)|log(#)|sqrt(#)|rsqrt(abs(#) + 0.01)|sin(#)|cos(#)|tanh(#)|erf(#)|relu(#)|sigmoid(#)|silu(#)|gelu(#)|gelu_tanh(#)|`+
	`float16(#)|bfloat16(#)|float32(#)|float64(#)|sum(#)|mean(#)|max(#)|# - mean(#)|# / sum(#)|`+
	`softmax(#)|layernorm(#)|layernorm(#, #, #, eps=1e-3)|rmsnorm(#, #)|`+
	`# @ #|relu(matmul(#, #) + #)|matmul(#, #, transpose_b=True)|attention(#, #, #)|attention(#, #, #, causal=True, scale=0.4)|`+
	`softmax(matmul(#, #, transpose_b=True) / 3) @ #|conv2d(#, #, padding=1) + #|gelu(conv2d(#, #, stride=(2, 1), padding=(1, 2)))`, "|")

var hole = regexp.MustCompile("#")

// Random makes a graph of some statements, over shapes that are 1, prime, or just off a power of two.
func Random(seed uint64, statements int) Source {
	random := rand.New(rand.NewPCG(seed, 0))
	size := func() int { return []int{1, 2, 3, 7, 16, 31, 33, 67, 130}[random.IntN(9)] }
	batch, m, n := []graph.Shape{{}, {}, {3}, {2, 3}}[random.IntN(4)], size(), size()
	whole := slices.Concat(batch, graph.Shape{m, n})
	shapes := []graph.Shape{whole, whole, whole, {n}, {m, 1}, {n, size()}, {1}}
	if len(batch) == 2 {
		shapes = append(shapes, graph.Shape{3, 3, 3, 2}, graph.Shape{3, 1, 1})
	}
	var s Source
	var names []string
	of := []kernel.Type{kernel.Float32, graph.Types()[random.IntN(4)]}[random.IntN(2)]
	for i, shape := range shapes {
		names = append(names, fmt.Sprint("x", i))
		s.Inputs = append(s.Inputs, graph.Tensor{Name: names[i], Type: of, Shape: shape})
	}
	for len(s.Ops) < statements {
		name, form := fmt.Sprint("t", len(s.Ops)), forms[random.IntN(len(forms))]
		// Most operands do not fit a product, so a form gets several tries.
		for range 30 {
			longer := s
			longer.Ops = append(slices.Clip(s.Ops), name+" = "+hole.ReplaceAllStringFunc(form, func(string) string {
				return names[[]int{random.IntN(len(names)), len(names) - 1 - random.IntN(2), 0}[random.IntN(3)]]
			}))
			if _, err := longer.Build(); err == nil {
				s, names = longer, append(names, name)
				break
			}
		}
	}
	// What nothing reads is an output, and so are some intermediates.
	for i, name := range names[len(shapes):] {
		if !regexp.MustCompile(name+`\b`).MatchString(strings.Join(s.Ops[i+1:], " ")) || random.IntN(4) == 0 {
			s.Outputs = append(s.Outputs, name)
		}
	}
	return s
}
