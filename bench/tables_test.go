package bench

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"
	"testing"

	flatbuffers "github.com/google/flatbuffers/go"
	"github.com/parquet-go/parquet-go"

	"example.com/wordcount/bench/corpus"
	"example.com/wordcount/bench/internal/answer"
	"example.com/wordcount/mr"
	"example.com/wordcount/mr/input"
)

// BenchmarkTables counts one file in each shape of table. BenchmarkInput has flat Parquet.
func BenchmarkTables(b *testing.B) {
	text := newSample(corpus.English, 4, 8)
	for _, table := range []struct {
		name, field string
		write       func(io.Writer, []corpus.Document) error
	}{
		{"parquet-lists", "messages.text", writeChats},
		{"arrow-stream", "text", func(w io.Writer, d []corpus.Document) error { return writeArrow(w, d, 1000) }},
		{"arrow-one-batch", "text", func(w io.Writer, d []corpus.Document) error { return writeArrow(w, d, len(d)) }},
	} {
		b.Run(table.name, func(b *testing.B) {
			var file bytes.Buffer
			must(b, table.write(&file, slices.Repeat(slices.Collect(corpus.Documents(text().text, linesPerDocument)), text().repeats)))
			job := mr.Job{Sources: save(b, file.Bytes(), 1, ""), Input: input.Options{Field: table.field}}
			trial{job: job, sample: text(), keys: answer.Fields}.run(b)
		})
	}
}

func writeChats(w io.Writer, documents []corpus.Document) error {
	type chat struct {
		Messages []corpus.Document `parquet:"messages,list"`
	}
	var chats []chat
	for messages := range slices.Chunk(documents, 4) {
		chats = append(chats, chat{messages})
	}
	return parquet.Write(w, chats, parquet.Compression(&parquet.Snappy), parquet.MaxRowsPerRowGroup(500))
}

// writeArrow writes a stream with the one column "text". The numbers of slots are those of Arrow's .fbs files.
func writeArrow(w io.Writer, documents []corpus.Document, batchRows int) error {
	const version5, schemaMessage, batchMessage, stringType, marker = 4, 1, 3, 5, "\xff\xff\xff\xff"
	pad := func(data []byte) []byte { return append(data, make([]byte, -len(data)&7)...) }
	var stream []byte
	fb := flatbuffers.NewBuilder(0)
	message := func(kind byte, header flatbuffers.UOffsetT, body []byte) {
		fb.StartObject(4)
		fb.PrependInt16Slot(0, version5, 0)
		fb.PrependByteSlot(1, kind, 0)
		fb.PrependUOffsetTSlot(2, header, 0)
		fb.PrependInt64Slot(3, int64(len(body)), 0)
		fb.Finish(fb.EndObject())
		metadata := pad(fb.FinishedBytes())
		stream = binary.LittleEndian.AppendUint32(append(stream, marker...), uint32(len(metadata)))
		stream = append(append(stream, metadata...), body...)
		fb.Reset()
	}
	pairs := func(numbers ...int) flatbuffers.UOffsetT {
		fb.StartVector(16, len(numbers)/2, 8)
		for _, n := range slices.Backward(numbers) {
			fb.PrependInt64(int64(n))
		}
		return fb.EndVector(len(numbers) / 2)
	}

	name := fb.CreateString("text")
	fb.StartObject(0)
	noParameters := fb.EndObject()
	fb.StartObject(4)
	fb.PrependUOffsetTSlot(0, name, 0)
	fb.PrependByteSlot(2, stringType, 0)
	fb.PrependUOffsetTSlot(3, noParameters, 0)
	fields := fb.CreateVectorOfTables([]flatbuffers.UOffsetT{fb.EndObject()})
	fb.StartObject(2)
	fb.PrependUOffsetTSlot(1, fields, 0)
	message(schemaMessage, fb.EndObject(), nil)

	for batch := range slices.Chunk(documents, batchRows) {
		offsets, data := []byte{0, 0, 0, 0}, []byte(nil)
		for _, d := range batch {
			data = append(data, d.Text...)
			offsets = binary.LittleEndian.AppendUint32(offsets, uint32(len(data)))
		}
		offsets = pad(offsets)
		nodes, buffers := pairs(len(batch), 0), pairs(0, 0, 0, len(offsets), len(offsets), len(data))
		fb.StartObject(3)
		fb.PrependInt64Slot(0, int64(len(batch)), 0)
		fb.PrependUOffsetTSlot(1, nodes, 0)
		fb.PrependUOffsetTSlot(2, buffers, 0)
		message(batchMessage, fb.EndObject(), pad(slices.Concat(offsets, data)))
	}
	_, err := w.Write(append(stream, marker+"\x00\x00\x00\x00"...))
	return err
}
