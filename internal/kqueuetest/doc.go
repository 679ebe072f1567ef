// Package kqueuetest imitates kqueue on Linux, for real descriptors, so that the
// kqueue back end can be tested there. A [Kernel] holds what one system does in its
// own way. The rest follows the kqueue(2) pages, and takes the less convenient reading
// where they leave a choice.
//
// It does not imitate clock ticks, or data sent backwards through a pipe.
package kqueuetest
