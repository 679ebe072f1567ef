package wheel

import "testing"

func BenchmarkMemory(b *testing.B)   { Memory().Benchmark(b) }
func BenchmarkPayload(b *testing.B)  { Payloads().Benchmark(b) }
func BenchmarkWheel(b *testing.B)    { Steady().Benchmark(b) }
func BenchmarkSparse(b *testing.B)   { Sparse().Benchmark(b) }
func BenchmarkHard(b *testing.B)     { Hard().Benchmark(b) }
func BenchmarkPause(b *testing.B)    { Pauses().Benchmark(b) }
func BenchmarkSmall(b *testing.B)    { Small().Benchmark(b) }
func BenchmarkWheelOps(b *testing.B) { Operations().Benchmark(b) }
