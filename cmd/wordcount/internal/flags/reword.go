package flags

import (
	"regexp"
	"sync"
)

// optionOrQuote matches the name of an option, or quoted text, which is the user's and stays as it is.
var optionOrQuote = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\b[A-Z][a-z]+\.[A-Z]\w+`)
})

var flagOfOption = sync.OnceValue(func() map[string]string {
	flags := map[string]string{}
	for _, topic := range Topics(Every) {
		for _, f := range topic.Flags {
			flags[f.Option] = "--" + f.Name
		}
	}
	return flags
})

// Reword turns the options that a message of the library names into flags.
func Reword(message string) string {
	return optionOrQuote().ReplaceAllStringFunc(message, func(match string) string {
		if flag, ok := flagOfOption()[match]; ok {
			return flag
		}
		return match
	})
}
