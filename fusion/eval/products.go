package eval

import "math"

// addScaled adds factor times row to into.
func addScaled(into []float64, factor float64, row []float64) {
	for j, x := range row[:len(into)] {
		into[j] += factor * x
	}
}

func rms(values []float64) float64 { return math.Sqrt(dot(values, values) / float64(len(values))) }

// boundProduct sets the errors of sums of n products each. It takes the operands as
// exact, since no kernel computes them itself.
func (s *step) boundProduct(n int, mass func() float64) {
	if s.out.Error == nil {
		return
	}
	typical := mass()
	for i, result := range s.out.Data {
		s.bounded(i, s.accumulated(n, typical, result))
	}
}

func (s *step) boundDots(n int) {
	s.boundProduct(n, func() float64 { return float64(n) * rms(s.args[0].Data) * rms(s.args[1].Data) })
}

func (s *step) matmul() {
	a, b := s.args[0], s.args[1]
	_, m, k := a.shape.Matrices()
	n := s.Out.Shape.Last()
	// A few rows share each pass over the second operand, which may not fit the cache.
	const together = 8
	blocks := (m + together - 1) / together
	s.share(len(a.Data)/(m*k)*blocks, together*k*n, func(from, to int) {
		for block := from; block < to; block++ {
			batch, first := block/blocks, block%blocks*together
			rows := min(together, m-first)
			left, right, out := a.Data[(batch*m+first)*k:], b.Data[batch*k*n%len(b.Data):], s.out.Data[(batch*m+first)*n:]
			if s.TransposeB {
				for at := range n * rows {
					j, i := at/rows, at%rows
					out[i*n+j] = dot(left[i*k:][:k], right[j*k:])
				}
				continue
			}
			for at := range k * rows {
				p, i := at/rows, at%rows
				addScaled(out[i*n:][:n], left[i*k+p], right[p*n:])
			}
		}
	})
	s.boundDots(k)
}

func (s *step) convolve() {
	image, filters := s.args[0], s.args[1]
	channels, height, width := image.shape[1], image.shape[2], image.shape[3]
	count, tall, wide := filters.shape[0], filters.shape[2], filters.shape[3]
	outHeight, outWidth := s.Out.Shape[2], s.Out.Shape[3]
	taps := channels * tall * wide
	s.share(len(s.out.Data)/outWidth, taps*outWidth, func(from, to int) {
		for line := from; line < to; line++ {
			sample, filter, y := line/outHeight/count, line/outHeight%count, line%outHeight
			out := s.out.Data[line*outWidth:][:outWidth]
			for tap, weight := range filters.Data[filter*taps:][:taps] {
				channel, row := tap/(tall*wide), y*s.Stride[0]+tap/wide%tall-s.Padding[0]
				var pixels []float64
				if row >= 0 && row < height {
					pixels = image.Data[((sample*channels+channel)*height+row)*width:][:width]
				}
				column := tap%wide - s.Padding[1]
				for x := range out {
					if column >= 0 && column < len(pixels) {
						out[x] += weight * pixels[column]
					}
					column += s.Stride[1]
				}
			}
		}
	})
	s.boundDots(taps)
}

func (s *step) attend() {
	q, k, v := s.args[0], s.args[1], s.args[2]
	_, queries, depth := q.shape.Matrices()
	_, keys, width := v.shape.Matrices()
	s.share(len(q.Data)/depth, keys*(depth+width), func(from, to int) {
		scores := make([]float64, keys)
		for i := from; i < to; i++ {
			first, seen := i/queries*keys, scores
			if s.Causal {
				seen = scores[:min(keys, i%queries+1)]
			}
			for j := range seen {
				seen[j] = s.Scale * dot(q.Data[i*depth:][:depth], k.Data[(first+j)*depth:])
			}
			softmax(seen, seen)
			for j, weight := range seen {
				addScaled(s.out.Data[i*width:][:width], weight, v.Data[(first+j)*width:])
			}
		}
	})
	// An error in a score is the same share of its weight.
	s.boundProduct(keys, func() float64 {
		return rms(v.Data) * (1 + 4*math.Abs(s.Scale)*float64(depth)*rms(q.Data)*rms(k.Data))
	})
}
