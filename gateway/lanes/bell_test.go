package lanes

import (
	"testing"
	"testing/synctest"
)

func TestEachRingIsHeededOrLeftForTheWorker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var bell Bell
		calls, again := 0, make(chan bool)
		expect := func(what string, want int) {
			t.Helper()
			if synctest.Wait(); calls != want {
				t.Fatalf("%s: %d calls, want %d", what, calls, want)
			}
		}
		bell.ring()
		stop := bell.Attend(func() bool { calls++; return <-again })
		expect("a ring from before", 1)
		bell.ring()
		bell.ring()
		expect("rings during a call", 1)
		again <- true
		expect("after that call", 2)
		bell.ring()
		again <- false
		expect("once it has had enough", 2)
		if stop(); !bell.take() || bell.take() {
			t.Error("the last ring must be left, once")
		}
	})
}
