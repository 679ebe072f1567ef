package poller

import (
	"errors"
	"fmt"
)

var errNoDescriptors = fmt.Errorf("a loop without a poller cannot watch descriptors: %w", errors.ErrUnsupported)

type portable struct{}

// OpenPortable returns the back end that makes no system call and watches no
// descriptor. It runs wherever Go does.
func OpenPortable() (Poller, error) { return portable{}, nil }

func (portable) Add(Key, Events) error     { return errNoDescriptors }
func (portable) Modify(Key, Events) error  { return errNoDescriptors }
func (portable) Intact(Key) (bool, error)  { return false, errNoDescriptors }
func (portable) Remove(Key) error          { return errNoDescriptors }
func (portable) Poll(int) ([]Event, error) { return nil, nil }
func (portable) Ready() bool               { return false }
func (portable) Await() error              { return errNoDescriptors }
func (portable) AwaitParks() bool          { return true }
func (portable) Close() error              { return nil }
