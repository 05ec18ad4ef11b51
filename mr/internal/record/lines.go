package record

import (
	"bufio"
	"bytes"
)

// ScanLines is a [bufio.SplitFunc] that ends a line at LF, CR or CRLF, as the input's lines end.
func ScanLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	switch i := bytes.IndexAny(data, "\r\n"); {
	case i < 0 || data[i] == '\n' || i+1 == len(data) || data[i+1] == '\n':
		return bufio.ScanLines(data, atEOF)
	default:
		return i + 1, data[:i], nil
	}
}
