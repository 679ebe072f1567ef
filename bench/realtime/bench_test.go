package realtime

import "testing"

func BenchmarkTimer(b *testing.B)      { Timers().Benchmark(b) }
func BenchmarkFire(b *testing.B)       { Firing().Benchmark(b) }
func BenchmarkPost(b *testing.B)       { Posts().Benchmark(b) }
func BenchmarkLease(b *testing.B)      { Leases().Benchmark(b) }
func BenchmarkDescriptor(b *testing.B) { Descriptors().Benchmark(b) }
func BenchmarkLateness(b *testing.B)   { Lateness().Benchmark(b) }
func BenchmarkLoad(b *testing.B)       { Load().Benchmark(b) }
func BenchmarkBusy(b *testing.B)       { Busy().Benchmark(b) }
func BenchmarkBusyRead(b *testing.B)   { BusyReads().Benchmark(b) }
func BenchmarkRepeat(b *testing.B)     { Repeats().Benchmark(b) }
func BenchmarkEcho(b *testing.B)       { Echo().Benchmark(b) }
func BenchmarkWait(b *testing.B)       { Waits().Benchmark(b) }
func BenchmarkBusyWait(b *testing.B)   { BusyWaits().Benchmark(b) }
func BenchmarkFunc(b *testing.B)       { Funcs().Benchmark(b) }
func BenchmarkCancel(b *testing.B)     { Cancels().Benchmark(b) }
func BenchmarkTable(b *testing.B)      { Tables().Benchmark(b) }
func BenchmarkLife(b *testing.B)       { Lives().Benchmark(b) }
func BenchmarkOp(b *testing.B)         { Operations().Benchmark(b) }
