package graph

// Kind names an operator.
type Kind string

// The element-wise operators, whose operands broadcast as in NumPy. NaN and
// infinities follow IEEE 754, and NaN in gives NaN out unless a comment says otherwise.
const (
	Add     Kind = "add"
	Sub     Kind = "sub"
	Mul     Kind = "mul"
	Div     Kind = "div"
	Pow     Kind = "pow" // as C's pow
	Maximum Kind = "maximum"
	Minimum Kind = "minimum"

	// A comparison gives 1 or 0. Only NotEqual holds for NaN.
	Less         Kind = "less"
	LessEqual    Kind = "less_equal"
	Greater      Kind = "greater"
	GreaterEqual Kind = "greater_equal"
	Equal        Kind = "equal"
	NotEqual     Kind = "not_equal"
	// Where gives its second operand where the first is not zero, and else the third.
	Where Kind = "where"

	// Cast gives its operand, in the type of the result.
	Cast  Kind = "cast"
	Neg   Kind = "neg"
	Abs   Kind = "abs"
	Exp   Kind = "exp"
	Log   Kind = "log"
	Sqrt  Kind = "sqrt"
	Rsqrt Kind = "rsqrt"
	Sin   Kind = "sin"
	Cos   Kind = "cos"
	Tanh  Kind = "tanh"
	Erf   Kind = "erf"

	Relu     Kind = "relu"      // maximum(x, 0)
	Sigmoid  Kind = "sigmoid"   // 1 / (1 + exp(-x))
	Silu     Kind = "silu"      // x * sigmoid(x)
	Gelu     Kind = "gelu"      // x/2 * (1 + erf(x / sqrt(2)))
	GeluTanh Kind = "gelu_tanh" // x/2 * (1 + tanh(sqrt(2/pi) * (x + 0.044715 x^3)))

	// CausalMask gives x[..., i, j] where j <= i, and else minus infinity. Only an
	// unfused Attention has one.
	CausalMask Kind = "causal_mask"
)

// The reductions run over the last axis, and keep it with one element. A row
// that holds NaN gives NaN.
const (
	Sum  Kind = "sum"
	Mean Kind = "mean"
	Max  Kind = "max"
)

// The products. Their operands have the type of their result.
const (
	// Matmul multiplies [..., M, K] by [K, N], or by [..., K, N] with the same leading
	// axes, to give [..., M, N]. With TransposeB the second ends in [N, K].
	Matmul Kind = "matmul"
	// Conv2D correlates [N, C, H, W], with Padding zeros on each side, with
	// [F, C, R, S]. It gives [N, F, (H + 2 Padding[0] - R) / Stride[0] + 1, likewise W].
	Conv2D Kind = "conv2d"
	// Attention takes q [..., S, D], k [..., T, D] and v [..., T, E], with the same
	// leading axes, and gives softmax(Scale q k^T) v as [..., S, E]. With Causal,
	// query i sees only the keys j <= i.
	Attention Kind = "attention"
)

// The compound operators run over the last axis. No [Group] holds one: they
// become element-wise operators and reductions first.
const (
	Softmax Kind = "softmax"
	// LayerNorm is (x - mean(x)) / sqrt(variance + Epsilon), times a second operand
	// and plus a third where they are given. The variance is the mean square deviation.
	LayerNorm Kind = "layernorm"
	// RMSNorm is x / sqrt(mean(x^2) + Epsilon), times a second operand where it is given.
	RMSNorm Kind = "rmsnorm"
)

// Reduction reports whether k is Sum, Mean or Max.
func (k Kind) Reduction() bool { return k == Sum || k == Mean || k == Max }

// Product reports whether k is Matmul, Conv2D or Attention.
func (k Kind) Product() bool { return k == Matmul || k == Conv2D || k == Attention }

// Compound reports whether k is Softmax, LayerNorm or RMSNorm.
func (k Kind) Compound() bool { return k == Softmax || k == LayerNorm || k == RMSNorm }

// Elementwise reports whether each element of k's result follows from one element of each operand.
func (k Kind) Elementwise() bool { return !k.Reduction() && !k.Product() && !k.Compound() }
