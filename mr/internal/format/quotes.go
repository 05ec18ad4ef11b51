package format

// InsideQuotes takes a mask of the quotes among 64 bytes, and returns a mask of
// the bytes from each opening quote up to its closing one, which is left out.
// before is the result for the preceding 64 bytes.
func InsideQuotes(quotes, before uint64) uint64 {
	// Each bit becomes the parity of itself and all lower bits.
	quotes ^= quotes << 1
	quotes ^= quotes << 2
	quotes ^= quotes << 4
	quotes ^= quotes << 8
	quotes ^= quotes << 16
	quotes ^= quotes << 32
	return quotes ^ -(before >> 63)
}
