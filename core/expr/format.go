package expr

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
)

// String is Python's str().
func (v Value) String() string {
	switch v.kind {
	case KindFloat:
		return formatFloat(v.float())
	case KindBool:
		return [...]string{"False", "True"}[v.bits]
	case KindString:
		return v.box.text
	case KindList:
		return "[" + v.join(", ", Value.Quoted) + "]"
	}
	if v.box != nil {
		return v.box.big.String()
	}
	return strconv.FormatInt(v.bits, 10)
}

// Quoted is like String, but puts a string in quotes.
func (v Value) Quoted() string {
	if v.kind != KindString {
		return v.String()
	}
	quoted := strconv.Quote(v.box.text)
	if strings.ContainsAny(v.box.text, `'"`) {
		return quoted
	}
	return "'" + quoted[1:len(quoted)-1] + "'"
}

// Macro is the value as C source and templates take it: booleans are 1 and 0,
// floats keep a point or exponent, strings are bare, and lists read "2,0,1".
func (v Value) Macro() string {
	switch v.kind {
	case KindBool:
		return Int(v.bits).String()
	case KindList:
		return v.join(",", Value.Macro)
	}
	return v.String()
}

func (v Value) join(separator string, format func(Value) string) string {
	texts := make([]string, len(v.box.items))
	for i, item := range v.box.items {
		texts[i] = format(item)
	}
	return strings.Join(texts, separator)
}

func formatFloat(x float64) string {
	switch size := math.Abs(x); {
	case !finite(x):
		return strings.ToLower(strings.TrimPrefix(fmt.Sprint(x), "+"))
	case size >= 1e16 || size != 0 && size < 1e-4:
		return strconv.FormatFloat(x, 'e', -1, 64)
	case x == math.Trunc(x):
		return strconv.FormatFloat(x, 'f', 1, 64)
	}
	return strconv.FormatFloat(x, 'f', -1, 64)
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// MarshalJSON writes plain JSON. A float keeps its point, so kinds survive.
func (v Value) MarshalJSON() ([]byte, error) {
	switch v.kind {
	case KindBool:
		return strconv.AppendBool(nil, v.Truth()), nil
	case KindString:
		return json.Marshal(v.box.text)
	case KindList:
		return json.Marshal(append([]Value{}, v.box.items...))
	case KindFloat:
		if !finite(v.float()) {
			return nil, fmt.Errorf("%s is not a finite number", v)
		}
	}
	return []byte(v.String()), nil
}

// UnmarshalJSON reads a number, boolean, string or array.
func (v *Value) UnmarshalJSON(data []byte) (err error) {
	// Names and most values need no decoder, and a cache reads thousands of them.
	if len(data) == 1 && isDigit(data[0]) || len(data) > 1 && '1' <= data[0] && data[0] <= '9' {
		if i, err := strconv.ParseInt(string(data), 10, 64); err == nil {
			*v = Int(i)
			return nil
		}
	}
	var decoded any
	switch text := string(data); {
	case text == "true" || text == "false":
		decoded = text == "true"
	case text != "" && isDigit(text[0]) && json.Valid(data):
		decoded = json.Number(strings.TrimSpace(text))
	case len(text) > 1 && text[0] == '"' && text[1+wordLength(text[1:]):] == `"`:
		decoded = text[1 : len(text)-1]
	default:
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.UseNumber()
		err = decoder.Decode(&decoded)
	}
	if err == nil {
		*v, err = fromJSON(decoded)
	}
	return err
}

func fromJSON(x any) (Value, error) {
	switch x := x.(type) {
	case []any:
		return listOf(x, fromJSON)
	case json.Number:
		if i, err := x.Int64(); err == nil {
			return Int(i), nil
		} else if i, ok := parseInteger(string(x), 10); ok {
			return i, nil
		}
		number, err := x.Float64()
		return Float(number), err
	}
	return FromGo(x)
}

func parseInteger(text string, base int) (Value, bool) {
	if len(text) > maxBits {
		return Value{}, false
	}
	i, ok := new(big.Int).SetString(text, base)
	if !ok || i.BitLen() > maxBits {
		return Value{}, false
	}
	return fromBig(i), true
}

// appendKey appends bytes that differ for values of different kind or content.
func (v Value) appendKey(key []byte) []byte {
	if v.box == nil {
		return binary.AppendVarint(append(key, byte(v.kind)), v.bits)
	}
	const boxed = 0x80
	text := v.String()
	return append(binary.AppendVarint(append(key, boxed|byte(v.kind)), int64(len(text))), text...)
}
