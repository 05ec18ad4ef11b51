// Package frame lets parallel encoders pass tagged pieces to the one goroutine that writes,
// through a pipeline that only carries bytes.
package frame

import "encoding/binary"

const headerLen = 8

// Begin starts a frame whose body is whatever is appended to dst until End.
func Begin(dst []byte, tag uint32) (_ []byte, start int) {
	return binary.LittleEndian.AppendUint64(dst, uint64(tag)), len(dst)
}

// End ends the frame that began at start.
func End(dst []byte, start int) []byte {
	binary.LittleEndian.PutUint32(dst[start+4:], uint32(len(dst)-start-headerLen))
	return dst
}

// Each calls visit for each of the whole frames in data.
func Each(data []byte, visit func(tag uint32, body []byte) error) error {
	for len(data) > 0 {
		end := headerLen + int(binary.LittleEndian.Uint32(data[4:]))
		if err := visit(binary.LittleEndian.Uint32(data), data[headerLen:end]); err != nil {
			return err
		}
		data = data[end:]
	}
	return nil
}
