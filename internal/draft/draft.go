// Package draft writes a first pipeline for a kernel, from its signature and the
// names that its source leaves open. It marks every guess.
package draft

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/core"
)

// Marker starts each comment on a guess.
const Marker = "GUESS:"

// sizeName is the constant that every size follows from.
const sizeName = "N"

// Request says what to draft.
type Request struct {
	// Source is the file to read, and Link its path from the pipeline's folder.
	Source, Link string
	// Name picks among several kernels.
	Name string
}

// Result is a drafted pipeline.
type Result struct {
	Kernel, Text string
	Guesses      int
}

type draft struct {
	source     *source
	link, name string
	// dimensions counts those of the launch, and is 0 for host code. rank counts those of the arrays.
	dimensions, rank int
	// returnsFloat is set for host code that may follow Kernel Tuner in timing itself.
	returnsFloat bool

	constants, params []setting
	// known holds the names of both.
	known        map[string]bool
	defines      []string
	block        []string
	divisors     [len(axes)][]string
	sharedMemory string
	args         []*arg
	argNames     map[string]bool
}

// Pipeline drafts a pipeline. A fault in the request or the source is a [*core.InputError].
func Pipeline(request Request) (Result, error) {
	language := kernel.LanguageOf(request.Source)
	if language == "" || language == kernel.Fortran {
		return Result{}, core.BadInput("", "%s: a draft needs a .cu, .cl, .c or .cpp file", request.Source)
	}
	s, err := readSource(request.Source)
	if err != nil {
		return Result{}, err
	}
	functions, statements := s.outline()
	f, err := s.pick(functions, language, request.Source, request.Name)
	if err != nil {
		return Result{}, err
	}
	d := &draft{source: s, link: request.Link, known: map[string]bool{sizeName: true}, argNames: map[string]bool{}}
	open := s.openNames()
	d.instantiate(f)
	params := make([]declaration, len(f.params))
	for i, param := range f.params {
		params[i] = s.declare(param)
	}
	if kernelMarks[language] != nil {
		d.dimensions = s.launchDimensions()
	} else {
		d.returnsFloat = slices.Contains(f.head, "float")
	}
	d.rank = max(d.dimensions, s.arrayRank(params))
	d.guessSpace(open)
	d.guessArgs(params, statements)
	text := d.render()
	return Result{Kernel: f.name, Text: text, Guesses: strings.Count(text, "# "+Marker)}, nil
}

var laterAxes = [...]*regexp.Regexp{
	regexp.MustCompile(`(Idx|Dim) \. y|get_\w+ \( 1 \)|block_size_y`),
	regexp.MustCompile(`(Idx|Dim) \. z|get_\w+ \( 2 \)|block_size_z`),
}

// launchDimensions goes by the last axis that the source asks about.
func (s *source) launchDimensions() int {
	text := strings.Join(slices.Concat(s.code, slices.Concat(s.directives...)), " ")
	dimensions := 1
	for i, pattern := range laterAxes {
		if pattern.MatchString(text) {
			dimensions = i + 2
		}
	}
	return dimensions
}

// arrayRank is 2 if something is multiplied by a size, as in a[i * n + j], or a
// parameter is an array of arrays. Erring high only wastes memory.
func (s *source) arrayRank(params []declaration) int {
	rank, sizes := 1, map[string]bool{sizeName: true}
	for _, param := range params {
		rank = max(rank, min(len(param.dimensions), len(axes)))
		sizes[param.name] = sizes[param.name] || !param.pointer && !param.element.Float() && sizeLike().MatchString(param.name)
	}
	for i, token := range s.code {
		if sizes[token] && (s.code.at(i-1) == "*" || s.code.at(i+1) == "*") {
			return max(rank, 2)
		}
	}
	return rank
}
