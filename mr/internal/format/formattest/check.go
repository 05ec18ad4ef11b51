package formattest

import (
	"fmt"
	"reflect"
	"testing"

	"example.com/wordcount/mr/internal/format"
	"example.com/wordcount/mr/internal/kernel"
)

// Values lists all values, by record and then by column.
func (r Result) Values() (all []string) {
	for _, rec := range r.Records {
		for _, column := range rec.Values {
			all = append(all, column...)
		}
	}
	return all
}

// Check is Read. It fails the test if the records depend on the kernel or on how
// the data arrives, or if a framer that is replayed does not find a cut again.
func Check(t testing.TB, f format.Format, data []byte, fields ...string) (Result, error) {
	t.Helper()
	want, wantErr := Read(f, data, len(data), fields...)
	for i, k := range kernel.Available() {
		forced := format.Format{Open: func(in format.Input) (format.Layout, error) {
			in.Kernel = k
			return f.Open(in)
		}}
		step := 1 + 35*i
		got, err := Read(forced, data, step, fields...)
		if !reflect.DeepEqual(got.Records, want.Records) || len(got.Bad) != len(want.Bad) || (err == nil) != (wantErr == nil) {
			t.Fatalf("%.200q in steps of %d on %v:\n got %#v, %v\nwant %#v, %v", data, step, k, got, err, want, wantErr)
		}
	}
	for end := len(data); end > 0; end = end * 2 / 3 {
		if cut := firstFrame(f, data, end, fields); cut > 0 && firstFrame(f, data, cut, fields) != cut {
			t.Fatalf("%.200q: the cut at %d is not found when the data ends there", data, cut)
		}
	}
	return want, wantErr
}

func firstFrame(f format.Format, data []byte, end int, fields []string) (n int) {
	if layout, err := f.Open(Input(data, fields...)); err == nil && layout.Framer != nil {
		n, _, _ = layout.Framer.Frame(data[:end:end], 0, false)
	}
	return n
}

// Benchmark times the framing and parsing of data, which must be sound.
func Benchmark(b *testing.B, f format.Format, data []byte, fields ...string) {
	in := Input(data, fields...)
	out := format.NewBuilder(in.Budget, limit)
	out.Search = format.NewSearch(len(fields))
	out.Bad = func(offset int64, cause error) error { return fmt.Errorf("at %d: %w", offset, cause) }
	layout, err := f.Open(in)
	if out.Emit = layout.Rewrite; out.Emit == nil {
		out.Emit = func(*format.Builder) error { return nil }
	}
	if layout.Lines != nil {
		layout.Framer = lines(layout.Lines)
	}
	b.SetBytes(int64(len(data)))
	b.ReportAllocs()
	for err == nil && b.Loop() {
		err = readFrames(out, layout.Framer, data, 256<<10)
	}
	if err != nil {
		b.Fatal(err)
	}
}
