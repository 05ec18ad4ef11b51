package tokens

import (
	"slices"
	"testing"
)

func TestParseDelimiters(t *testing.T) {
	for text, want := range map[string]string{`,\t`: ",\t", `\x1f\0`: "\x1f\x00", `\\n`: `\n`, `\`: `\`, `\054"\'`: `,"'`} {
		if got, err := ParseDelimiters(text); got != want || err != nil {
			t.Errorf("%q: got %q, %v; want %q", text, got, err, want)
		}
	}
	for _, text := range []string{"", `\s`, `\x1`} {
		if got, err := ParseDelimiters(text); err == nil {
			t.Errorf("%q was taken for %q", text, got)
		}
	}
}

// FuzzParseDelimiters checks that the spelling kept in a store names the same set.
func FuzzParseDelimiters(f *testing.F) {
	for _, seed := range []string{`,\t`, `"\\`, `\0\n`, `\r`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		set, err := ParseDelimiters(text)
		if err != nil || (Options{Delimiters: set}).validateValues(false) != nil {
			return
		}
		spelling := canonicalDelimiters(set)
		if again, err := ParseDelimiters(spelling); err != nil || canonicalDelimiters(again) != spelling {
			t.Errorf("%q is spelled %q, which gives %q, %v", text, spelling, again, err)
		}
	})
}

func TestParseNgram(t *testing.T) {
	for text, want := range map[string][2]int{
		"3": {3, 3}, "1-100": {1, 100}, "": {}, "0": {}, "3-2": {}, "101": {}, "-2": {}, "2-": {}, "1-2-3": {},
	} {
		least, most, err := ParseNgram(text)
		if [2]int{least, most} != want || (err != nil) != (want == [2]int{}) {
			t.Errorf("%q: got %d, %d, %v", text, least, most, err)
		}
	}
}

func TestParseStopwords(t *testing.T) {
	if got, want := ParseStopwords([]byte("\uFEFFa\r\n\nb c\rd")), []string{"a", "b c", "d"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
