package corpus

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/parquet-go/parquet-go"
)

// A Document is a record of a data set, shaped like those of public web crawls.
type Document struct {
	ID   int    `json:"id" parquet:"id"`
	Text string `json:"text" parquet:"text"`
	URL  string `json:"url" parquet:"url"`
}

// NewDocument returns the record with this number and text.
func NewDocument(id int, text string) Document {
	return Document{id, text, fmt.Sprintf("https://example.com/entry/%d", id)}
}

// Documents cuts text into records of so many lines.
func Documents(text []byte, lines int) iter.Seq[Document] {
	return func(yield func(Document) bool) {
		id := 0
		for group := range slices.Chunk(bytes.Split(text, []byte("\n")), lines) {
			if !yield(NewDocument(id, string(bytes.Join(group, []byte("\n"))))) {
				return
			}
			id++
		}
	}
}

// WriteJSONLines writes one document a line.
func WriteJSONLines(w io.Writer, documents iter.Seq[Document]) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	for d := range documents {
		if err := encoder.Encode(d); err != nil {
			return err
		}
	}
	return nil
}

// WriteParquet writes one document a row, in Snappy pages.
func WriteParquet(w io.Writer, documents iter.Seq[Document]) error {
	writer := parquet.NewGenericWriter[Document](w, parquet.Compression(&parquet.Snappy), parquet.MaxRowsPerRowGroup(2000))
	for d := range documents {
		if _, err := writer.Write([]Document{d}); err != nil {
			return err
		}
	}
	return writer.Close()
}
