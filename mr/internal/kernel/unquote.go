package kernel

import (
	"encoding/binary"
	"math/bits"
)

//go:generate go -C gen run ./unquote -out ../unquote_amd64.s -stubs ../unquote_stubs_amd64.go -pkg kernel

// shortEscapes maps the byte after a backslash to what the two stand for.
var shortEscapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// Unquote copies the inside of a JSON string from src to dst, decoding the
// two-byte escapes. It stops before the first quote, control byte or other
// escape, or at the end of src. It may overwrite all of dst[:len(src)].
func (k Kernel) Unquote(dst, src []byte) (written, read int) {
	dst = dst[:len(src)]
	written, read, stopped := k.unquoteBlocks(dst, src)
	if stopped {
		return written, read
	}
	w, r := unquotePortable(dst[written:], src[read:])
	return written + w, read + r
}

func unquotePortable(dst, src []byte) (written, read int) {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	for read < len(src) {
		if read+8 <= len(src) {
			word := binary.LittleEndian.Uint64(src[read:])
			binary.LittleEndian.PutUint64(dst[written:], word)
			// A borrow can set a false bit, but only above a true one.
			special := ((word - ones*' ') | (word ^ ones*'"' - ones) | (word ^ ones*'\\' - ones)) &^ word & tops
			if special == 0 {
				written, read = written+8, read+8
				continue
			}
			plain := bits.TrailingZeros64(special) / 8
			written, read = written+plain, read+plain
		}
		switch b := src[read]; {
		case b == '\\' && read+1 < len(src) && shortEscapes[src[read+1]] != 0:
			dst[written] = shortEscapes[src[read+1]]
			written, read = written+1, read+2
		case b == '\\' || b == '"' || b < ' ':
			return written, read
		default:
			dst[written] = b
			written, read = written+1, read+1
		}
	}
	return written, read
}
