package cli

import (
	"os"
	"syscall"
	"testing"
	"time"
)

func TestWorkThatIgnoresASignalIsGivenUp(t *testing.T) {
	gaveUp := make(chan struct{})
	ctx, stop := interruptible(time.Millisecond, func() { close(gaveUp) })
	defer stop()
	self, err := os.FindProcess(os.Getpid())
	if err != nil {
		t.Fatal(err)
	}
	if err := self.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	select {
	case <-gaveUp:
	case <-time.After(time.Minute):
		t.Fatal("still waiting for the command")
	}
	if ctx.Err() == nil {
		t.Error("the command was not told to stop first")
	}
}
