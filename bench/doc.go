// Package bench measures the library, end to end, on generated text:
//
//	go test -bench . ./bench
//
// It needs no set-up and takes about three minutes; -short shrinks the inputs to
// where only the checks mean anything. The output of every timed run is checked.
// Beside MB/s of text and allocations, a row gives the milliseconds of each
// phase and of waiting for locks. Benchmarks of single codecs and parsers are in
// the packages that hold them.
//
// The commands below this folder measure the binary: peers races it against
// other tools, and scale tries it on huge and awkward input.
package bench
