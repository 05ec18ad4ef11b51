package kernel

import "unsafe"

func (h *Hasher) spans(dst []uint64, text []byte, spans []Span) {
	if h.kernel == AVX512 {
		hashSpansAVX512(dst, unsafe.SliceData(text), &spans[0].Start, &h.seeds)
	} else {
		h.spansPortable(dst, text, spans)
	}
}
