package warc

import (
	"bytes"
	"slices"

	"example.com/wordcount/mr/internal/format"
)

// derivedFields are what a conversion record has besides its headers.
var derivedFields = []string{"text", "url", "host"}

// parse adds the conversion records of a frame. The others describe the crawl.
func (f *framer) parse(out *format.Builder, frame []byte, offset int64) error {
	for at := skipLineEnds(frame, 0); at < len(frame); at = skipLineEnds(frame, at) {
		e, err := readEntry(frame[at:])
		switch {
		case err != nil:
		case string(e.kind) == "conversion":
			err = f.addRecord(out, e, offset+int64(at))
		case string(e.kind) != "warcinfo":
			out.Search.Lacking(func() []string { return nil }) // a file of only metadata is not an empty count
		}
		if err != nil {
			return err
		}
		at += e.size
	}
	return nil
}

func (f *framer) addRecord(out *format.Builder, e entry, offset int64) error {
	err := out.Begin(offset)
	for column, field := range f.fields {
		e.values(field, func(value []byte) {
			if out.Search.Found(column); err == nil {
				err = out.Add(column, value)
			}
		})
	}
	if !out.Search.Done() {
		out.Search.Lacking(e.fields)
	}
	return err
}

// values yields what the record has of a field. A header may be repeated.
func (e entry) values(field string, yield func([]byte)) {
	switch field {
	case "text":
		yield(e.content)
	case "url":
		e.values("WARC-Target-URI", func(url []byte) {
			if bytes.HasPrefix(url, []byte("<")) { // as the grammar of version 1.0 has it
				url = bytes.TrimSuffix(url[1:], []byte(">"))
			}
			yield(url)
		})
	case "host":
		e.values("url", func(url []byte) { yield(host(url)) })
	default:
		for line, rest, _ := cutLine(e.headers); len(line) > 0; line, rest, _ = cutLine(rest) {
			value, ok := headerValue(line, field)
			if !ok {
				continue
			}
			for value = slices.Clip(value); isFolded(rest); { // clipped, so that append copies it
				line, rest, _ = cutLine(rest)
				value = append(append(value, ' '), bytes.TrimSpace(line)...)
			}
			yield(bytes.TrimSpace(value))
		}
	}
}

// isFolded reports whether a line goes on with the header before it.
func isFolded(line []byte) bool { return len(line) > 0 && (line[0] == ' ' || line[0] == '\t') }

// host returns the host of a URL in lower case. Crawls hold URLs that net/url refuses.
func host(url []byte) []byte {
	_, name, _ := bytes.Cut(url, []byte("://"))
	if end := bytes.IndexAny(name, "/?#"); end >= 0 {
		name = name[:end]
	}
	name = name[bytes.LastIndexByte(name, '@')+1:]
	if port := bytes.LastIndexByte(name, ':'); port > bytes.LastIndexByte(name, ']') {
		name = name[:port]
	}
	return bytes.ToLower(name)
}

func (e entry) fields() []string {
	fields := slices.Clone(derivedFields)
	for line := range bytes.Lines(e.headers) {
		if name, _, ok := bytes.Cut(line, []byte(":")); ok && !isFolded(line) {
			fields = append(fields, string(name))
		}
	}
	return fields
}
