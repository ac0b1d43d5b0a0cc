package sandbox_test

import (
	"archive/zip"
	"bytes"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/holdfast/holdfast/test/sandbox"
)

const assetBucket = "cdk-hnb659fds-assets-" + sandbox.Account + "-" + sandbox.Region

func zipOfFunction(t *testing.T, mode os.FileMode) *bytes.Buffer {
	dir := t.TempDir()
	if output, err := exec.Command("go", "build", "-o", filepath.Join(dir, "bootstrap"), "./testdata/function").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	var archive bytes.Buffer
	files := zip.NewWriter(&archive)
	header := &zip.FileHeader{Name: "bootstrap"}
	header.SetMode(mode)
	must(must(files.CreateHeader(header)).Write(must(os.ReadFile(filepath.Join(dir, "bootstrap")))))
	want(t, "error", files.Close(), nil)
	return &archive
}

func TestServedFunctionRunsWithItsEnvironmentAndRole(t *testing.T) {
	server := must(sandbox.Serve("127.0.0.1:0", sandbox.Options{Executable: sandbox.HostBuild(t.TempDir())}))
	defer server.Close()
	upload := must(http.NewRequest(http.MethodPut, server.URL+"/"+assetBucket+"/code.zip", zipOfFunction(t, 0o755)))
	upload.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=any/20300101/us-east-1/s3/aws4_request")
	response, err := http.DefaultClient.Do(upload)
	if err != nil {
		t.Fatal(err)
	}
	want(t, "error", response.Body.Close(), nil)
	want(t, "upload", response.StatusCode, http.StatusOK)

	w := worldOf(t, server.Sandbox)
	want(t, "status", w.create("s", `
Resources:
  Function:
    Type: AWS::Lambda::Function
    Properties:
      FunctionName: reporter
      Runtime: provided.al2023
      Timeout: 30
      Role: arn:aws:iam::123456789012:role/f
      Code: {S3Bucket: `+assetBucket+`, S3Key: code.zip}
      Environment: {Variables: {GREETING: hello}}
  Report: {Type: Custom::Report, Properties: {ServiceToken: !GetAtt Function.Arn}}
Outputs: {Seen: {Value: !Sub "${Report.Greeting} ${Report.Key}"}}`), "CREATE_COMPLETE")
	role := w.Credentials(sandbox.Caller{ARN: "arn:aws:sts::123456789012:assumed-role/f/reporter"})
	want(t, "environment", *w.stack("s").Outputs[0].OutputValue, "hello "+role.AccessKeyID)
}

func TestFunctionThatOthersMayNotExecuteDoesNotRun(t *testing.T) {
	wantError(t, errorOf(sandbox.HostBuild(t.TempDir())(zipOfFunction(t, 0o750).Bytes())), "permission denied")
}

func TestServeRefusesAnyAddressButLoopback(t *testing.T) {
	wantError(t, errorOf(sandbox.Serve(":0", sandbox.Options{})), "not a loopback address")
}
