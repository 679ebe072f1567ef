package main

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"
)

// measure runs the service for a while, with clients that each send one request
// after another.
func measure(t timers, clients int, length time.Duration) (*result, error) {
	s := service{t, new(result)}
	server := httptest.NewServer(s)
	defer server.Close()
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}, Timeout: time.Minute}
	defer client.CloseIdleConnections()

	began := time.Now()
	ctx, cancel := context.WithTimeout(context.Background(), length)
	defer cancel()
	var wg sync.WaitGroup
	wg.Go(func() { s.pace(ctx) })
	errs := make([]error, clients)
	for i := range clients {
		wg.Go(func() {
			for errs[i] == nil && ctx.Err() == nil {
				errs[i] = request(client, server.URL, &s.requests)
			}
		})
	}
	wg.Wait()
	s.length = time.Since(began)
	return s.result, errors.Join(errs...)
}

func request(client *http.Client, url string, took *samples) error {
	began := time.Now()
	response, err := client.Get(url)
	if err != nil {
		return err
	}
	took.add(time.Since(began))
	return response.Body.Close()
}
