// Package conformance runs purser beside upstream's libraries: tests show that
// the answers agree, and benchmarks compare the speed. It is a module of its
// own so that users of purser never download those libraries.
package conformance
