package kernel

// Type is that of a scalar or of an array's elements.
type Type string

// The types of arguments.
const (
	Int8     Type = "int8"
	Int16    Type = "int16"
	Int32    Type = "int32"
	Int64    Type = "int64"
	Uint8    Type = "uint8"
	Uint16   Type = "uint16"
	Uint32   Type = "uint32"
	Uint64   Type = "uint64"
	Float16  Type = "float16"
	BFloat16 Type = "bfloat16"
	Float32  Type = "float32"
	Float64  Type = "float64"
)
