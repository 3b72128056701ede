package expr

import (
	"math/rand/v2"
	"strings"
)

// A generator makes random expressions from forms in which N stands for a number,
// L for a list, S for a string and A for any of them.
type generator struct {
	*rand.Rand
	forms map[rune][]string
	atoms map[rune][]string
}

func newGenerator(seed uint64) generator {
	split := func(text string) []string { return strings.Split(text, "; ") }
	return generator{
		Rand: rand.New(rand.NewPCG(seed, 0)),
		forms: map[rune][]string{
			'N': split("N + N; N - N; N * N; N / N; N // N; N % N; (N); (N); (N); (N); -N; +N; ~N; (N) ** K; pow(N, K); " +
				"(N << K); (N >> K); N & N; N | N; N ^ N; (N < N); (N <= N < N); (A == A); (N != N >= N); (L < L); (S > S); " +
				"(N and N); (N or N); (not A); (N if A else N); (A in L); (N not in L); (S in S); L[K]; len(L); len(S); " +
				"min(N, N); max(N, N, N); min(L); max(L); sum(L); prod(L); sum(N for i in L); abs(N); int(N); float(N); bool(A); " +
				"round(N); round(N, K); ceil(N); math.floor(N); sqrt(N); gcd(N, N); all(L); any(N for i in L); " +
				"all(i > N for i in L); L.index(N); int(str(K))"),
			'L': split("[N, N, N]; [N]; (L + L); (L * K); list(range(K)); list(range(K, K, K)); sorted(L); L[K:]; L[:K]; L[K:K:K]; L[::K]; " +
				"[N for i in L]; [i * N for i in L if N]; [i - j for i in L for j in L if i < j]; (L or L)"),
			'S': split("(S + S); (S * K); S[K]; S[K:K]; str(N); str(L)"),
		},
		atoms: map[rune][]string{
			'N': split("a; b; c; i; a; b; 0; 1; 2; 3; 7; 32; 1000; True; False; 0.0; 0.1; 0.5; 2.5; 3.0; 1e300; 1e-7; 2147483648; " +
				"9007199254740993; 9007199254740992.0; 9223372036854775807; 9223372036854775808; 100000000000000000000001"),
			'K': split("0; 1; 2; 3; 5; -1; -2; -4; 64; True; b"),
			'L': split("[]; [1, 2, 3]; [a, b, c]; [0, 0.5, True]"),
			'S': split("''; 'a'; 'ab'; 'größe'"),
		},
	}
}

func (g generator) any(depth int) string { return g.expand('A', depth) }

func (g generator) expand(kind rune, depth int) string {
	if kind == 'A' {
		kind = rune("NNNNNNLLS"[g.IntN(9)])
	}
	forms := g.forms[kind]
	if depth == 0 || forms == nil || g.IntN(6) == 0 {
		return g.atoms[kind][g.IntN(len(g.atoms[kind]))]
	}
	var text strings.Builder
	for _, r := range forms[g.IntN(len(forms))] {
		if strings.ContainsRune("NLSAK", r) {
			text.WriteString(g.expand(r, depth-1))
		} else {
			text.WriteRune(r)
		}
	}
	return text.String()
}

// The generator's variables, in the order of their slots.
const variables = "abci"

func slotValues() []Value { return []Value{Int(12), Int(-3), Float(-1.5), Int(5)} }

func variable(name string) (Value, bool) {
	if _, ok := bindVariable(name); !ok {
		return Value{}, false
	}
	return slotValues()[strings.Index(variables, name)], true
}

func bindVariable(name string) (Binding, bool) {
	slot := strings.Index(variables, name)
	return Slot(slot), len(name) == 1 && slot >= 0
}
