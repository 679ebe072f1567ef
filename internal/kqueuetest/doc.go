// Package kqueuetest imitates kqueue on Linux, for real descriptors, so that the
// kqueue back end can be tested there. It follows the kqueue(2) pages of FreeBSD
// and macOS, and takes the less convenient reading where they leave a choice.
package kqueuetest
