package testserver

import (
	"crypto/rand"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

const s3KeyID, s3Secret, s3Region = "tester", "tester-secret-key", "us-east-1"

// S3Server is SeaweedFS, which speaks the protocol of S3.
type S3Server struct {
	// Addr is its host and port.
	Addr   string
	client *minio.Client
}

var sharedS3 struct {
	sync.Mutex
	server *S3Server
}

// S3 gives the server that all the tests of this process share, since it takes seconds to start.
func S3(t testing.TB) *S3Server {
	t.Helper()
	program := Program(t, "weed")
	sharedS3.Lock()
	defer sharedS3.Unlock()
	if sharedS3.server != nil {
		return sharedS3.server
	}
	dir, err := os.MkdirTemp("", "crawlrun-s3-")
	if err != nil {
		t.Fatal(err)
	}
	config := filepath.Join(dir, "s3.json")
	identities := `{"identities": [{"name": "tester", "actions": ["Admin", "Read", "Write", "List"],
		"credentials": [{"accessKey": "` + s3KeyID + `", "secretKey": "` + s3Secret + `"}]}]}`
	if err := os.WriteFile(config, []byte(identities), 0o600); err != nil {
		t.Fatal(err)
	}
	port := strconv.Itoa(FreePort(t))
	args := []string{
		"server", "-dir=" + dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false",
		"-master.raftHashicorp", "-master.electionTimeout=500ms", "-master.volumeSizeLimitMB=256", "-volume.max=200", "-volume.minFreeSpace=0",
		"-filer.localSocket=" + filepath.Join(dir, "filer.sock"), "-s3.localSocket=" + filepath.Join(dir, "s3.sock"),
		"-s3", "-s3.config=" + config, "-s3.port=" + port, "-s3.port.iceberg=0",
	}
	weed := plainLaunch
	for _, name := range strings.Fields("master.port master.port.grpc volume.port volume.port.grpc filer.port filer.port.grpc s3.port.grpc") {
		own := strconv.Itoa(FreePort(t))
		// No flag moves the socket that it opens beside each gRPC port.
		args, weed.litter = append(args, "-"+name+"="+own), append(weed.litter, "/tmp/seaweedfs-*-grpc-"+own+".sock")
	}
	s := &S3Server{Addr: "127.0.0.1:" + port}
	s.client, err = minio.New(s.Addr, &minio.Options{
		Creds: credentials.NewStaticV4(s3KeyID, s3Secret, ""), Region: s3Region, MaxRetries: 1, Transport: &http.Transport{DisableKeepAlives: true},
	})
	if err != nil {
		t.Fatal(err)
	}
	weed.untilExit(t, func() error {
		_ = s.client.MakeBucket(t.Context(), "ready", minio.MakeBucketOptions{}) // an earlier try may have made it
		_, err := s.client.PutObject(t.Context(), "ready", "ready", strings.NewReader("x"), 1, minio.PutObjectOptions{})
		return err
	}, dir, program, args)
	sharedS3.server = s
	return s
}

// Env gives the variables that lead a client to this server and to no other, whatever else is set.
func (s *S3Server) Env() map[string]string {
	return map[string]string{
		"AWS_ENDPOINT_URL": "http://" + s.Addr, "AWS_ENDPOINT_URL_S3": "", "AWS_REGION": s3Region,
		"AWS_ACCESS_KEY_ID": s3KeyID, "AWS_SECRET_ACCESS_KEY": s3Secret, "AWS_SESSION_TOKEN": "",
	}
}

// NewBucket makes an empty bucket, and gives its name.
func (s *S3Server) NewBucket(t testing.TB) string {
	t.Helper()
	name := strings.ToLower(rand.Text())
	if err := s.client.MakeBucket(t.Context(), name, minio.MakeBucketOptions{}); err != nil {
		t.Fatal(err)
	}
	return name
}

// Read gives an object's content, and reports whether it exists.
func (s *S3Server) Read(t testing.TB, bucket, key string) (string, bool) {
	t.Helper()
	object, err := s.client.GetObject(t.Context(), bucket, key, minio.GetObjectOptions{})
	if err != nil {
		t.Fatal(err)
	}
	defer object.Close()
	data, err := io.ReadAll(object)
	if err != nil && minio.ToErrorResponse(err).Code != minio.NoSuchKey {
		t.Fatal(err)
	}
	return string(data), err == nil
}
