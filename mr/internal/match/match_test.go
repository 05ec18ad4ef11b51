package match

import (
	"context"
	"errors"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func check(t *testing.T, expression, line string) {
	t.Helper()
	re, err := regexp.Compile(expression)
	if err != nil || !utf8.ValidString(line) || strings.ContainsAny(line, "\r\n") {
		return
	}
	var got, want []int
	for _, m := range re.FindAllStringSubmatchIndex(line, -1) {
		if m = m[min(2, len(m)-2):]; m[0] < m[1] {
			want = append(want, m[0], m[1])
		}
	}
	p, err := Compile(expression)
	if err == nil {
		err = (&Searcher{Pattern: p}).Each(t.Context(), []byte(line), func(start, end int) { got = append(got, start, end) })
	}
	if err != nil || !slices.Equal(got, want) {
		t.Fatalf("%#q in %.200q: got %v, %v, want %v", expression, line, got, err, want)
	}
}

func randomExpression(random *rand.Rand, depth int) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	if depth == 0 {
		return pick("a", "b", "ab", " ", "é", "K", ".", `\w`, `\S`, "[^a]", "[aé]", `\b`, `\B`, "^", "$", "")
	}
	sub := func() string { return randomExpression(random, random.IntN(depth)) }
	if random.IntN(2) == 0 {
		return sub() + pick("", "", "", "|") + sub() + sub()
	}
	return pick("(", "(?:", "(?:", "(?i:") + sub() + ")" + pick("", "*", "+", "?", "*?", "+?", "??", "{2}", "{1,3}")
}

func TestAgreesWithRegexp(t *testing.T) {
	random, letters := rand.New(rand.NewPCG(1, 1)), []rune("aaabb kéK")
	for range 4000 {
		line := make([]rune, random.IntN(24))
		for i := range line {
			line[i] = letters[random.IntN(len(letters))]
		}
		check(t, randomExpression(random, 5), string(line))
	}
}

func TestPastTheBacktrackersLimits(t *testing.T) {
	as := strings.Repeat("a", 2*longLine)
	check(t, `(a|aa)+b`, "ab "+as+" aab")  // exponential
	check(t, `\b(.*)a\b`, as+" "+as)       // many open choices
	check(t, `(?:xy){300}|\b(a+)`, "a aa") // many steps
}

func TestSlowSearchOfOneLineIsCancelled(t *testing.T) {
	p, err := Compile(`(?:[ab]*a){400}[cd]`) // takes minutes to fail on this line
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	err = (&Searcher{Pattern: p}).Each(ctx, []byte(strings.Repeat("a", 1<<26)), func(int, int) { t.Error("a match") })
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func FuzzEach(f *testing.F) {
	f.Add(`"GET (\S+) [^"]*" 404 `, `"GET /é HTTP/1.1" 404 7`)
	f.Add(`(?i)(a*|k)*?\b.$`, "aK a.")
	f.Fuzz(check)
}
