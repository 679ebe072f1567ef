package poller_test

import (
	"errors"
	"testing"

	"github.com/verge/verge/internal/poller"
	"github.com/verge/verge/internal/pollertest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, b pollertest.Backend) poller.Poller {
	t.Helper()
	p, err := b.Open()
	must(t, err)
	t.Cleanup(func() { must(t, p.Close()) })
	return p
}

func TestPortableRefusesDescriptors(t *testing.T) {
	p, k := open(t, pollertest.Portable), poller.Key{}
	for _, err := range []error{p.Add(k, poller.Readable), p.Modify(k, poller.Readable), p.Remove(k), p.Await()} {
		if !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("got %v, want ErrUnsupported", err)
		}
	}
}
