//go:build unix

package main

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
)

// counting is the numbers from 1 to n, each followed by end.
func counting(n int, end string) string {
	var text []byte
	for i := 1; i <= n; i++ {
		text = append(strconv.AppendInt(text, int64(i), 10), end...)
	}
	return string(text)
}

func TestQuestionsBeyondMemory(t *testing.T) {
	t.Parallel()
	const keys = 2_000_000 // more than 64M holds
	numbers := counting(keys, "\n")
	var lines strings.Builder
	for i := range keys / 10 {
		for n := range 12 {
			lines.WriteString(strconv.Itoa(12*i+n) + " ")
		}
		if i%500 == 0 {
			lines.WriteString("sign up now")
		} else if i%800 == 1 {
			lines.WriteString("all rights reserved")
		}
		lines.WriteString("\n")
	}
	packed, err := compress("zstd", numbers+strings.Repeat(counting(2, "\n"), 60))
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		text, script, want string
		prunes, spills     bool
	}{
		"n-grams":   {text: lines.String(), script: "$WC -n 3 -k 2 f", want: "sign up now\t400\nall rights reserved\t250\n", prunes: true},
		"minimum":   {text: string(packed), script: "$WC --min-count 61 f", want: "1\t61\n2\t61\n", prunes: true},
		"late key":  {text: counting(3*keys, "\n") + strings.Repeat("late\n", 90), script: "$WC -k 1 < f", want: "late\t90\n", prunes: true},
		"ties":      {text: numbers, script: "$WC -k 3 f", want: "1\t1\n10\t1\n100\t1\n", spills: true},
		"pipe":      {text: numbers + "7", script: "cat f | $WC -k 1", want: "7\t2\n", spills: true},
		"command":   {text: numbers + strings.Repeat("7\n", 90), script: "$WC -k 1 --pre cat f", want: "7\t91\n", spills: true},
		"report":    {text: numbers + strings.Repeat("7\n", 90), script: "$WC -k 1 --report page.html f", want: "7\t91\n", spills: true},
		"list":      {text: numbers, script: "printf '5 6 7\\n7 6' > list; cat f | $WC --record file --only list", want: "5 6 7\t1\n7 6\t0\n"},
		"late pipe": {text: "7 7\n" + numbers, script: "mkfifo p; echo 7 > p & printf 'f\\nf\\np' > list; $WC -j 1 -k 1 --files-from list", want: "7\t7\n", spills: true},
		"negative": {
			text:   "big\t900\n" + counting(keys, "\t-1\n") + "gone\t1000\ngone\t-999\n",
			script: "$WC --counts -k 2 f", want: "big\t900\ngone\t1\n", prunes: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSandbox(t)
			s.write("f", c.text)
			p := s.command("sh", "-c", strings.ReplaceAll(c.script, "$WC", fmt.Sprintf("%q -S 64M --stats=json", binary())))
			if got := p.succeeds(); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
			stats := p.stats()
			if stats.Spills > 0 != c.spills || (stats.Keys == nil) != c.prunes || (stats.Length == nil) != c.prunes || stats.Passes < 1 {
				t.Errorf("got %+v", stats)
			}
			p.peaksWithin(64 << 20)
		})
	}
}
