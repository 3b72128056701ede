// Package space holds search spaces: parameters, and constraints between them.
//
// Parameters that constraints tie together form a group. Each group's valid
// combinations are held in a decision diagram, which counts, numbers and samples
// them exactly. A group whose diagram would be too large is searched instead.
package space

import (
	"fmt"
	"math/big"

	"github.com/tunerd/tunerd/core/expr"
)

// The limits of a space.
const (
	maxWidth       = 2048
	maxPermutation = 1024
	// MaxListed is the most valid points in a space that is [Space.Listed].
	MaxListed = 1 << 20
)

// Definition describes a space. It survives JSON exactly.
type Definition struct {
	Params      []Param               `json:"params,omitempty"`
	Constraints []Constraint          `json:"constraints,omitempty"`
	Constants   map[string]expr.Value `json:"constants,omitempty"`
	// Table, unless it is empty, holds the only points that can be valid.
	Table Table `json:"table,omitempty"`
}

// Param has Values, a Range, or the length of a Permutation.
type Param struct {
	Name        string       `json:"name"`
	Values      []expr.Value `json:"values,omitempty"`
	Range       *Range       `json:"range,omitempty"`
	Permutation int          `json:"permutation,omitempty"`
	Default     *expr.Value  `json:"default,omitempty"`
}

// Range holds Min, Min+Step and so on, up to Max. It is of floats if any of the
// three is one. Without a Step it holds every integer, or a fine grid of floats.
type Range struct {
	Min  expr.Value  `json:"min"`
	Max  expr.Value  `json:"max"`
	Step *expr.Value `json:"step,omitempty"`
	// Log spreads samples evenly over the logarithm of the value.
	Log bool `json:"log,omitempty"`
}

// Constraint is an expression that is true for every valid configuration.
type Constraint struct {
	Source string `json:"source"`
	// Constants override the definition's.
	Constants map[string]expr.Value `json:"constants,omitempty"`
}

// Error says what is wrong with a definition.
type Error struct {
	// Param is the parameter at fault, if one is.
	Param string
	// Constraint is the index of the constraint at fault, or -1.
	Constraint int
	// Cause names the parameter or quotes the constraint.
	Cause string
}

func (e *Error) Error() string { return e.Cause }

func paramError(name, format string, args ...any) error {
	return &Error{Param: name, Constraint: -1, Cause: fmt.Sprintf("parameter %q: %s", name, fmt.Sprintf(format, args...))}
}

func (d *Definition) constraintError(i int, format string, args ...any) error {
	cause := fmt.Sprintf("constraint %.200q: %s", d.Constraints[i].Source, fmt.Sprintf(format, args...))
	return &Error{Constraint: i, Cause: cause}
}

// AxisKind is the kind of a parameter.
type AxisKind uint8

// The kinds of parameter.
const (
	AxisList AxisKind = iota
	AxisRange
	AxisPermutation
)

// Axis says how a parameter appears in a [Point].
type Axis struct {
	Name string
	Kind AxisKind
	// Slot is the parameter's first.
	Slot int
	// Count is the number of values, or the length of a permutation.
	Count int64
	// Log is set when distances are in the logarithm of the value, not of the index.
	Log bool
}

// Size counts a space's points.
type Size struct {
	Cartesian, Valid *big.Int
	// Estimated is set when Valid comes from sampling.
	Estimated bool
}
