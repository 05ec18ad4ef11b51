package tokenize

import (
	"context"
	"math/rand/v2"
	"strings"
	"testing"

	"example.com/wordcount/mr/internal/record"
	"example.com/wordcount/mr/internal/tokenize/reference"
	"example.com/wordcount/mr/tokens"
)

func randomGroup(random *rand.Rand) []byte {
	return record.AppendGroup(nil, []byte(pick(random, "", "de", "en", "a\x00b", strings.Repeat("g", 15), strings.Repeat("g", 300))))
}

// randomValues returns a batch of records with any number of values, some of them not UTF-8.
func randomValues(random *rand.Rand) *record.Batch {
	b := &record.Batch{Source: "file", Ends: []uint32{}}
	oneLine, grouped, size := random.IntN(2) == 0, random.IntN(2) == 0, pick(random, 20, 20, 60, 60, 60, 60, pieceLen)
	for row := range uint32(1 + random.IntN(8)) {
		b.Offsets = append(b.Offsets, int64(100*row))
		if grouped {
			b.Groups = append(b.Groups, randomGroup(random))
		}
		for range random.IntN(4) {
			value := randomText(random, random.IntN(size))
			if len(value) > 0 && random.IntN(30) == 0 {
				spoil(random, value)
			}
			if oneLine {
				value = []byte(strings.Join(reference.Lines(string(value)), " "))
			}
			b.Text = append(append(b.Text, value...), '\n')
			b.Ends, b.Rows = append(b.Ends, uint32(len(b.Text)-1)), append(b.Rows, row)
		}
	}
	return b
}

// countValues adds what the reference makes of b to want, and returns how many values it refuses.
func countValues(want tally, b *record.Batch, o tokens.Options) (refused int) {
	seen := map[uint32]tally{}
	for i, row := range b.Rows {
		keys := tally{}
		if len(b.Amounts) > 0 {
			refused += one(reference.CountKey(keys, b.Value(i), b.Amounts[i], o) != nil)
		} else {
			refused += one(reference.CountValue(keys, b.Value(i), o) != nil)
		}
		if seen[row] == nil {
			seen[row] = tally{}
		}
		for key, n := range keys {
			if len(b.Groups) > 0 {
				key = string(b.Groups[row]) + key
			}
			if seen[row][key]++; !o.DocFreq || seen[row][key] == 1 {
				want[key] += n
			}
		}
	}
	return refused
}

func checkValues(t *testing.T, o tokens.Options, batches ...*record.Batch) {
	t.Helper()
	c := configFor(o)
	c.SkipBad = true
	r, want, wantSkipped := newRig(t, c), tally{}, 0
	for _, b := range batches {
		wantSkipped += countValues(want, b, o)
		err := r.mappers[0].Map(context.Background(), b)
		if diff := difference(r.counts, want); err != nil || diff != "" || len(r.skipped) != wantSkipped {
			t.Fatalf("%q on %+.400q, ends %v, rows %v: error %v, skipped %v, want %d%s",
				o.Settings(), b.Text, b.Ends, b.Rows, err, r.skipped, wantSkipped, diff)
		}
		r.checkReleased()
	}
}

func TestValuesOfRecords(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	for range 500 {
		checkValues(t, randomOptions(random), randomValues(random), randomValues(random))
	}
}

func TestFinishedKeys(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	for range 300 {
		all, b := randomOptions(random), randomValues(random)
		for range b.Ends {
			b.Amounts = append(b.Amounts, random.Int64N(200)-50)
		}
		if len(b.Ends) > 0 {
			checkValues(t, tokens.Options{Lower: all.Lower, Normalize: all.Normalize, Stopwords: all.Stopwords, MaxLength: all.MaxLength}, b)
		}
	}
}

func TestGroupOfPlainText(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	for range 100 {
		o, group, text := randomOptions(random), randomGroup(random), randomText(random, random.IntN(2*pieceLen))
		keys, want, r := tally{}, tally{}, newRig(t, configFor(o))
		if err := reference.Count(keys, text, o); err != nil {
			t.Fatal(err)
		}
		for key, n := range keys {
			want[string(group)+key] = n
		}
		err := r.mappers[0].Map(context.Background(), &record.Batch{Text: text, First: true, Last: true, Groups: [][]byte{group}})
		if diff := difference(r.counts, want); err != nil || diff != "" {
			t.Fatalf("%q: %v%s", o.Settings(), err, diff)
		}
	}
}

func TestGroupCountsTowardsTheKeyLimit(t *testing.T) {
	b := fieldBatch("abcd")
	b.Groups = [][]byte{record.AppendGroup(nil, []byte("news"))}
	wantError(t, newRig(t, Config{MaxKey: 8}).mappers[0].Map(context.Background(), b), `group "news"`, "key limit of 8 bytes")
}
