package record

var escapeLetters = [256]byte{'\\': '\\', '\t': 't', '\n': 'n', '\r': 'r'}

// AppendEscaped appends a group or key as the line formats spell it, with backslash,
// TAB, LF and CR as \\, \t, \n and \r.
func AppendEscaped(dst, text []byte) []byte {
	from := 0
	for i, c := range text {
		if letter := escapeLetters[c]; letter != 0 {
			dst, from = append(append(dst, text[from:i]...), '\\', letter), i+1
		}
	}
	return append(dst, text[from:]...)
}
