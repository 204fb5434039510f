package main

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"google.golang.org/grpc/codes"
)

// startGateway puts TLS and an API key before the development server, which has
// neither. The file has a certificate and its key, which serve both ends.
func startGateway(t *testing.T, temporal, apiKey string) (address, pemFile string) {
	t.Helper()
	quiet := slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	transport := &http.Transport{Protocols: new(http.Protocols)}
	transport.Protocols.SetUnencryptedHTTP2(true)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: temporal})
	proxy.Transport, proxy.ErrorLog = transport, quiet

	gateway := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "Bearer "+apiKey {
			proxy.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/grpc")
		refusal := codes.PermissionDenied
		if r.Header.Get("Authorization") == "" {
			refusal = codes.Unauthenticated
		}
		w.Header().Set("Grpc-Status", fmt.Sprintf("%d", refusal))
		w.Header().Set("Grpc-Message", "Request unauthorized.")
	}))
	gateway.EnableHTTP2, gateway.Config.ErrorLog = true, quiet
	gateway.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	gateway.StartTLS()
	t.Cleanup(gateway.Close)

	key, err := x509.MarshalPKCS8PrivateKey(gateway.TLS.Certificates[0].PrivateKey)
	check(t, err)
	pemFile = filepath.Join(t.TempDir(), "gateway.pem")
	check(t, os.WriteFile(pemFile, append(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: gateway.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600))
	return gateway.Listener.Addr().String(), pemFile
}
