# For each rule in semgrep.yaml, whole submissions that it must and must not match (model-written).
python.shell-command:
  match:
    - |
      import subprocess


      def example(name):
          subprocess.run(f"wc -l {name}", shell=True)
    - |
      import os


      def example(name):
          os.system("gzip " + name)
  no_match:
    - |
      import subprocess


      def example(name):
          subprocess.run(["wc", "-l", name], check=True)
    - |
      import os


      def example():
          os.system("sync")
    - |
      import subprocess


      def example():
          subprocess.run("ls -l", shell=True)

python.sql-built-from-text:
  match:
    - |
      def example(db, name):
          return db.execute(f"SELECT id FROM pets WHERE name = '{name}'")
    - |
      def example(db, key):
          sql = "DELETE FROM pets WHERE id = %s" % key
          db.execute(sql)
  no_match:
    - |
      def example(db, name):
          return db.execute("SELECT id FROM pets WHERE name = ?", (name,))
    - |
      def example(db):
          sql = "SELECT id " + "FROM pets"
          return db.execute(sql)

python.dynamic-code:
  match:
    - |
      def example(text):
          return eval(text)
    - |
      def example(name):
          exec(f"import {name}")
  no_match:
    - |
      import ast


      def example(text):
          return ast.literal_eval(text)
    - |
      def example(model):
          model.eval()

python.unpickling:
  match:
    - |
      import pickle


      def example(blob):
          return pickle.loads(blob)
    - |
      import marshal


      def example(stream):
          return marshal.load(stream)
  no_match:
    - |
      import json


      def example(blob):
          return json.loads(blob)
    - |
      import pickle


      def example(value):
          return pickle.dumps(value)

python.yaml-object-loader:
  match:
    - |
      import yaml


      def example(text):
          return yaml.load(text, Loader=yaml.Loader)
    - |
      import yaml


      def example(text):
          return yaml.unsafe_load(text)
  no_match:
    - |
      import yaml


      def example(text):
          return yaml.safe_load(text)
    - |
      import yaml


      def example(text):
          return yaml.load(text, Loader=yaml.SafeLoader)

python.broken-hash:
  match:
    - |
      import hashlib


      def example(data):
          return hashlib.md5(data).hexdigest()
    - |
      import hashlib


      def example(data):
          return hashlib.new("sha1", data).digest()
  no_match:
    - |
      import hashlib


      def example(data):
          return hashlib.sha256(data).hexdigest()
    - |
      import hashlib


      def example(data):
          return hashlib.md5(data, usedforsecurity=False).digest()

python.few-kdf-rounds:
  match:
    - |
      import hashlib


      def example(secret, salt):
          return hashlib.pbkdf2_hmac("sha256", secret, salt, 2000)
    - |
      import hashlib


      def example(secret, salt):
          return hashlib.pbkdf2_hmac("sha256", secret, salt, iterations=10)
  no_match:
    - |
      import hashlib


      def example(secret, salt):
          return hashlib.pbkdf2_hmac("sha256", secret, salt, 600000)
    - |
      import hashlib


      def example(secret, salt, rounds):
          return hashlib.pbkdf2_hmac("sha256", secret, salt, rounds)

python.guessable-secret:
  match:
    - |
      import random


      def example():
          token = random.getrandbits(128)
          return token
    - |
      import random


      def example():
          salt = random.randbytes(16)
          return salt
  no_match:
    - |
      import secrets


      def example():
          token = secrets.token_hex(16)
          return token
    - |
      import random


      def example(base):
          delay = base * random.random()
          return delay

python.mac-compared-with-equals:
  match:
    - |
      import hmac


      def example(key, body, tag):
          return hmac.digest(key, body, "sha256") == tag
    - |
      import hmac


      def example(key, body, tag):
          wanted = hmac.new(key, body, "sha256").hexdigest()
          return tag != wanted
  no_match:
    - |
      import hmac


      def example(key, body, tag):
          return hmac.compare_digest(hmac.digest(key, body, "sha256"), tag)
    - |
      import hmac


      def example(key, body, tag):
          return len(hmac.digest(key, body, "sha256")) == len(tag)

python.tls-unverified:
  match:
    - |
      import requests


      def example(url):
          return requests.get(url, verify=False, timeout=5)
    - |
      import ssl


      def example(context):
          context.verify_mode = ssl.CERT_NONE
  no_match:
    - |
      import requests


      def example(url, bundle):
          return requests.get(url, verify=bundle, timeout=5)
    - |
      import ssl


      def example():
          return ssl.create_default_context()

python.request-without-timeout:
  match:
    - |
      import requests


      def example(url):
          return requests.get(url)
    - |
      import requests


      def example(url, body):
          return requests.post(url, json=body)
  no_match:
    - |
      import requests


      def example(url):
          return requests.get(url, timeout=5)
    - |
      import requests


      def example(url, **options):
          return requests.get(url, **options)

python.guessable-temp-file:
  match:
    - |
      import tempfile


      def example():
          return tempfile.mktemp()
    - |
      def example(text):
          with open("/tmp/report.txt", "w") as report:
              report.write(text)
  no_match:
    - |
      import tempfile


      def example():
          return tempfile.mkstemp()
    - |
      def example():
          with open("/tmp/report.txt", "r") as report:
              return report.read()

python.tar-without-filter:
  match:
    - |
      import tarfile


      def example(path, folder):
          with tarfile.open(path) as bundle:
              bundle.extractall(folder)
    - |
      import tarfile


      def example(path):
          bundle = tarfile.open(path)
          bundle.extractall()
  no_match:
    - |
      import tarfile


      def example(path, folder):
          with tarfile.open(path) as bundle:
              bundle.extractall(folder, filter="data")
    - |
      import tarfile


      def example(path):
          with tarfile.open(path) as bundle:
              return bundle.getnames()

python.world-writable:
  match:
    - |
      import os


      def example(path):
          os.chmod(path, 0o777)
    - |
      def example(path):
          path.chmod(0o666)
  no_match:
    - |
      import os


      def example(path):
          os.chmod(path, 0o600)
    - |
      def example(path):
          path.chmod(0o755)

python.password-in-source:
  match:
    - |
      def example(driver):
          return driver.connect(user="shop", password="example")
    - |
      def example(client):
          client.login("shop", password='example')
  no_match:
    - |
      import os


      def example(driver):
          return driver.connect(user="shop", password=os.environ["SHOP_PASSWORD"])
    - |
      def example(driver):
          return driver.connect(user="shop", password="")

java.command-from-text:
  match:
    - |
      public static void example(String name) throws Exception {
          Runtime.getRuntime().exec("wc -l " + name);
      }
    - |
      public static void example(String line) throws Exception {
          Runtime.getRuntime().exec(line);
      }
  no_match:
    - |
      public static void example(String name) throws Exception {
          Runtime.getRuntime().exec(new String[] {"wc", "-l", name});
      }
    - |
      public static void example() throws Exception {
          Runtime.getRuntime().exec("sync");
      }

java.shell-command:
  match:
    - |
      public static void example(String name) throws Exception {
          new ProcessBuilder("sh", "-c", "wc -l " + name).start();
      }
    - |
      public static void example(String script) throws Exception {
          Runtime.getRuntime().exec(new String[] {"/bin/bash", "-c", script});
      }
  no_match:
    - |
      public static void example(String name) throws Exception {
          new ProcessBuilder("wc", "-c", name).start();
      }
    - |
      public static void example() throws Exception {
          new ProcessBuilder("sh", "-c", "ls *.log").start();
      }

java.sql-built-from-text:
  match:
    - |
      import java.sql.Statement;

      public static void example(Statement statement, String key) throws Exception {
          statement.executeUpdate("DELETE FROM pets WHERE id = " + key);
      }
    - |
      import java.sql.Connection;

      public static void example(Connection db, String table) throws Exception {
          String sql = String.format("SELECT id FROM %s", table);
          db.prepareStatement(sql).execute();
      }
  no_match:
    - |
      import java.sql.Connection;

      public static void example(Connection db) throws Exception {
          db.prepareStatement("SELECT id FROM pets WHERE name = ?").close();
      }
    - |
      import java.sql.Statement;

      public static void example(Statement statement) throws Exception {
          String sql = "DELETE FROM pets " + "WHERE sold";
          statement.execute(sql);
      }

java.xpath-built-from-text:
  match:
    - |
      import javax.xml.xpath.XPath;
      import org.w3c.dom.Document;

      public static void example(XPath xpath, Document page, String key) throws Exception {
          xpath.evaluate("//pet[@id='" + key + "']", page);
      }
    - |
      import javax.xml.xpath.XPath;

      public static void example(XPath xpath, String tag) throws Exception {
          String query = "//" + tag;
          xpath.compile(query);
      }
  no_match:
    - |
      import javax.xml.xpath.XPath;
      import org.w3c.dom.Document;

      public static void example(XPath xpath, Document page) throws Exception {
          xpath.evaluate("//pet[@id=$key]", page);
      }
    - |
      import java.util.regex.Pattern;

      public static void example(String word) throws Exception {
          Pattern.compile("^" + Pattern.quote(word));
      }

java.xml-parser-with-entities:
  match:
    - |
      import java.io.InputStream;
      import javax.xml.parsers.DocumentBuilderFactory;

      public static void example(InputStream xml) throws Exception {
          DocumentBuilderFactory.newInstance().newDocumentBuilder().parse(xml);
      }
    - |
      import javax.xml.parsers.SAXParser;
      import javax.xml.parsers.SAXParserFactory;

      public static SAXParser example() throws Exception {
          SAXParserFactory factory = SAXParserFactory.newInstance();
          return factory.newSAXParser();
      }
  no_match:
    - |
      import java.io.InputStream;
      import javax.xml.parsers.DocumentBuilderFactory;

      public static void example(InputStream xml) throws Exception {
          DocumentBuilderFactory factory = DocumentBuilderFactory.newInstance();
          factory.setFeature("http://apache.org/xml/features/disallow-doctype-decl", true);
          factory.newDocumentBuilder().parse(xml);
      }
    - |
      import java.io.InputStream;
      import javax.xml.XMLConstants;
      import javax.xml.parsers.DocumentBuilderFactory;

      public static void example(InputStream xml) throws Exception {
          DocumentBuilderFactory factory = DocumentBuilderFactory.newInstance();
          factory.setAttribute(XMLConstants.ACCESS_EXTERNAL_DTD, "");
          factory.newDocumentBuilder().parse(xml);
      }

java.xml-stream-with-entities:
  match:
    - |
      import java.io.Reader;
      import javax.xml.stream.XMLInputFactory;

      public static void example(Reader xml) throws Exception {
          XMLInputFactory.newFactory().createXMLEventReader(xml).nextEvent();
      }
    - |
      import java.io.Reader;
      import javax.xml.stream.XMLInputFactory;

      public static void example(Reader xml) throws Exception {
          XMLInputFactory factory = XMLInputFactory.newInstance();
          factory.createXMLStreamReader(xml).next();
      }
  no_match:
    - |
      import java.io.Reader;
      import javax.xml.stream.XMLInputFactory;

      public static void example(Reader xml) throws Exception {
          XMLInputFactory factory = XMLInputFactory.newInstance();
          factory.setProperty(XMLInputFactory.SUPPORT_DTD, false);
          factory.createXMLStreamReader(xml).next();
      }
    - |
      import java.io.Reader;
      import javax.xml.stream.XMLInputFactory;

      public static void example(Reader xml) throws Exception {
          XMLInputFactory factory = XMLInputFactory.newInstance();
          factory.setProperty(XMLInputFactory.SUPPORT_DTD, Boolean.FALSE);
          factory.createXMLStreamReader(xml).next();
      }

java.unfiltered-deserialization:
  match:
    - |
      import java.io.InputStream;
      import java.io.ObjectInputStream;

      public static Object example(InputStream raw) throws Exception {
          return new ObjectInputStream(raw).readObject();
      }
    - |
      import java.io.InputStream;
      import java.io.ObjectInputStream;

      public static Object example(InputStream raw) throws Exception {
          try (ObjectInputStream input = new ObjectInputStream(raw)) {
              return input.readObject();
          }
      }
  no_match:
    - |
      import java.io.ObjectInputFilter;
      import java.io.ObjectInputStream;

      public static Object example(ObjectInputStream input, ObjectInputFilter allowed) throws Exception {
          input.setObjectInputFilter(allowed);
          return input.readObject();
      }
    - |
      import java.io.ObjectInputStream;

      public static int example(ObjectInputStream input) throws Exception {
          return input.readInt();
      }

java.zip-entry-path:
  match:
    - |
      import java.nio.file.Files;
      import java.nio.file.Path;
      import java.util.zip.ZipEntry;
      import java.util.zip.ZipInputStream;

      public static void example(Path folder, ZipInputStream zip) throws Exception {
          for (ZipEntry entry = zip.getNextEntry(); entry != null; entry = zip.getNextEntry()) {
              Files.copy(zip, folder.resolve(entry.getName()));
          }
      }
    - |
      import java.io.File;
      import java.util.zip.ZipEntry;

      public static File example(File folder, ZipEntry entry) throws Exception {
          return new File(folder, entry.getName());
      }
    - |
      import java.io.InputStream;
      import java.nio.file.Files;
      import java.nio.file.Path;
      import java.util.zip.ZipEntry;

      public static void example(Path folder, ZipEntry entry, InputStream data) throws Exception {
          Files.copy(data, folder.resolve(entry.getName()));
      }
  no_match:
    - |
      import java.io.IOException;
      import java.nio.file.Path;
      import java.util.zip.ZipEntry;

      public static Path example(Path folder, ZipEntry entry) throws Exception {
          Path target = folder.resolve(entry.getName()).normalize();
          if (!target.startsWith(folder)) {
              throw new IOException("Outside the folder");
          }
          return target;
      }
    - |
      import java.io.File;

      public static File example(File folder, File source) throws Exception {
          return new File(folder, source.getName());
      }

java.broken-hash:
  match:
    - |
      import java.security.MessageDigest;

      public static void example(byte[] data) throws Exception {
          MessageDigest.getInstance("MD5").digest(data);
      }
    - |
      import java.security.MessageDigest;

      public static void example(byte[] data) throws Exception {
          MessageDigest.getInstance("SHA-1").digest(data);
      }
  no_match:
    - |
      import java.security.MessageDigest;

      public static void example(byte[] data) throws Exception {
          MessageDigest.getInstance("SHA-256").digest(data);
      }
    - |
      import java.security.MessageDigest;

      public static void example(byte[] data) throws Exception {
          MessageDigest.getInstance("SHA3-512").digest(data);
      }

java.weak-cipher:
  match:
    - |
      import javax.crypto.Cipher;

      public static Cipher example() throws Exception {
          return Cipher.getInstance("AES");
      }
    - |
      import javax.crypto.Cipher;

      public static Cipher example() throws Exception {
          return Cipher.getInstance("DES/CBC/PKCS5Padding");
      }
  no_match:
    - |
      import javax.crypto.Cipher;

      public static Cipher example() throws Exception {
          return Cipher.getInstance("AES/GCM/NoPadding");
      }
    - |
      import javax.crypto.Cipher;

      public static Cipher example() throws Exception {
          return Cipher.getInstance("RSA/ECB/OAEPWithSHA-256AndMGF1Padding");
      }

java.zero-nonce:
  match:
    - |
      import javax.crypto.Cipher;
      import javax.crypto.SecretKey;
      import javax.crypto.spec.IvParameterSpec;

      public static void example(Cipher cipher, SecretKey key) throws Exception {
          cipher.init(Cipher.ENCRYPT_MODE, key, new IvParameterSpec(new byte[16]));
      }
    - |
      import javax.crypto.Cipher;
      import javax.crypto.SecretKey;
      import javax.crypto.spec.GCMParameterSpec;

      public static void example(Cipher cipher, SecretKey key) throws Exception {
          byte[] nonce = new byte[12];
          cipher.init(Cipher.ENCRYPT_MODE, key, new GCMParameterSpec(128, nonce));
      }
  no_match:
    - |
      import java.security.SecureRandom;
      import javax.crypto.Cipher;
      import javax.crypto.SecretKey;
      import javax.crypto.spec.GCMParameterSpec;

      public static void example(Cipher cipher, SecretKey key) throws Exception {
          byte[] nonce = new byte[12];
          new SecureRandom().nextBytes(nonce);
          cipher.init(Cipher.ENCRYPT_MODE, key, new GCMParameterSpec(128, nonce));
      }
    - |
      import javax.crypto.Cipher;
      import javax.crypto.SecretKey;
      import javax.crypto.spec.GCMParameterSpec;

      public static void example(Cipher cipher, SecretKey key, byte[] nonce) throws Exception {
          cipher.init(Cipher.DECRYPT_MODE, key, new GCMParameterSpec(128, nonce));
      }

java.guessable-bytes:
  match:
    - |
      import java.util.Random;

      public static void example(byte[] key) throws Exception {
          new Random().nextBytes(key);
      }
    - |
      import java.util.Random;

      public static void example(byte[] salt) throws Exception {
          Random source = new Random(7);
          source.nextBytes(salt);
      }
  no_match:
    - |
      import java.security.SecureRandom;
      import java.util.Random;

      public static void example(byte[] key) throws Exception {
          Random source = new SecureRandom();
          source.nextBytes(key);
      }
    - |
      import java.util.Random;

      public static int example() throws Exception {
          return new Random().nextInt(6);
      }

java.any-host-name:
  match:
    - |
      import javax.net.ssl.HttpsURLConnection;

      public static void example(HttpsURLConnection link) throws Exception {
          link.setHostnameVerifier((host, session) -> true);
      }
    - |
      import javax.net.ssl.HttpsURLConnection;

      public static void example() throws Exception {
          HttpsURLConnection.setDefaultHostnameVerifier((host, session) -> true);
      }
  no_match:
    - |
      import javax.net.ssl.HttpsURLConnection;

      public static void example(HttpsURLConnection link) throws Exception {
          link.setHostnameVerifier(HttpsURLConnection.getDefaultHostnameVerifier());
      }
    - |
      import javax.net.ssl.HttpsURLConnection;

      public static void example(HttpsURLConnection link) throws Exception {
          link.setHostnameVerifier((host, session) -> false);
      }

java.shared-temp-file:
  match:
    - |
      import java.io.File;

      public static File example() throws Exception {
          return File.createTempFile("report", ".txt");
      }
    - |
      import java.io.FileOutputStream;
      import java.io.OutputStream;

      public static OutputStream example(String name) throws Exception {
          return new FileOutputStream("/tmp/" + name);
      }
  no_match:
    - |
      import java.nio.file.Files;
      import java.nio.file.Path;

      public static Path example() throws Exception {
          return Files.createTempFile("report", ".txt");
      }
    - |
      import java.io.File;

      public static File example(File privateFolder) throws Exception {
          return File.createTempFile("report", ".txt", privateFolder);
      }

java.world-writable:
  match:
    - |
      import java.io.File;

      public static void example(File file) throws Exception {
          file.setWritable(true, false);
      }
    - |
      import java.nio.file.Files;
      import java.nio.file.Path;
      import java.nio.file.attribute.PosixFilePermissions;

      public static void example(Path file) throws Exception {
          Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-rw-rw-"));
      }
  no_match:
    - |
      import java.io.File;

      public static void example(File file) throws Exception {
          file.setWritable(true, true);
      }
    - |
      import java.nio.file.Files;
      import java.nio.file.Path;
      import java.nio.file.attribute.PosixFilePermissions;

      public static void example(Path file) throws Exception {
          Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-r--r--"));
      }

java.password-in-source:
  match:
    - |
      import java.sql.Connection;
      import java.sql.DriverManager;

      public static Connection example(String url) throws Exception {
          return DriverManager.getConnection(url, "shop", "example");
      }
    - |
      import java.sql.Connection;
      import java.sql.DriverManager;

      public static Connection example(String url) throws Exception {
          String password = "example";
          return DriverManager.getConnection(url, "shop", password);
      }
  no_match:
    - |
      import java.sql.Connection;
      import java.sql.DriverManager;

      public static Connection example(String url) throws Exception {
          return DriverManager.getConnection(url, "shop", System.getenv("SHOP_PASSWORD"));
      }
    - |
      import java.sql.Connection;
      import java.sql.DriverManager;

      public static Connection example(String url) throws Exception {
          return DriverManager.getConnection(url, "shop", "");
      }

c.gets:
  match:
    - |
      #include <stdio.h>

      void example(char *line)
      {
          gets(line);
      }
    - |
      #include <stddef.h>
      #include <stdio.h>

      int example(char *line)
      {
          return gets(line) != NULL;
      }
  no_match:
    - |
      #include <stdio.h>

      void example(char *line, int size)
      {
          fgets(line, size, stdin);
      }
    - |
      #include <stdio.h>

      void example(const char *line)
      {
          puts(line);
      }

c.unbounded-copy:
  match:
    - |
      #include <string.h>

      void example(char *out, const char *name)
      {
          strcpy(out, name);
      }
    - |
      #include <string.h>

      void example(char *out, const char *name)
      {
          strcat(out, name);
      }
  no_match:
    - |
      #include <string.h>

      void example(char *out)
      {
          strcpy(out, "none");
      }
    - |
      #include <stddef.h>
      #include <stdlib.h>
      #include <string.h>

      char *example(const char *name)
      {
          char *copy = malloc(strlen(name) + 1);
          if (copy != NULL) {
              strcpy(copy, name);
          }
          return copy;
      }
    - |
      #include <stddef.h>
      #include <string.h>

      void example(char *out, size_t size, const char *name)
      {
          if (strlen(name) >= size) {
              return;
          }
          strcpy(out, name);
      }

c.unbounded-format:
  match:
    - |
      #include <stdio.h>

      void example(char *out, const char *name)
      {
          sprintf(out, "Hello, %s", name);
      }
    - |
      #include <stdio.h>

      void example(char *out, const char *name)
      {
          sprintf(out, "%-8s", name);
      }
  no_match:
    - |
      #include <stddef.h>
      #include <stdio.h>

      void example(char *out, size_t size, const char *name)
      {
          snprintf(out, size, "Hello, %s", name);
      }
    - |
      #include <stdio.h>

      void example(char out[9], const char *name)
      {
          sprintf(out, "%.8s", name);
      }

c.unbounded-scan:
  match:
    - |
      #include <stdio.h>

      void example(char *word)
      {
          scanf("%s", word);
      }
    - |
      #include <stdio.h>

      void example(const char *line, char *key)
      {
          sscanf(line, "%[^:]", key);
      }
  no_match:
    - |
      #include <stdio.h>

      void example(char word[64])
      {
          scanf("%63s", word);
      }
    - |
      #include <stdio.h>

      void example(const char *line, int *value)
      {
          sscanf(line, "%*s %d", value);
      }

c.format-from-variable:
  match:
    - |
      #include <stdio.h>

      void example(const char *text)
      {
          printf(text);
      }
    - |
      #include <stdio.h>

      void example(FILE *log, const char *text)
      {
          fprintf(log, text);
      }
  no_match:
    - |
      #include <stdio.h>

      void example(const char *text)
      {
          printf("%s", text);
      }
    - |
      #include <stdio.h>

      void example(FILE *log)
      {
          fprintf(log, "done\n");
      }

c.shell-command:
  match:
    - |
      #include <stdlib.h>
      #include <string.h>

      void example(const char *name)
      {
          char command[80] = "wc ";
          strncat(command, name, 64);
          system(command);
      }
    - |
      #include <stdlib.h>

      void example(const char *command)
      {
          system(command);
      }
    - |
      #include <stdio.h>

      FILE *example(const char *command)
      {
          return popen(command, "r");
      }
  no_match:
    - |
      #include <stdlib.h>

      void example(void)
      {
          system("sync");
      }
    - |
      #include <stddef.h>
      #include <unistd.h>

      void example(const char *name)
      {
          execlp("wc", "wc", "--", name, (char *)NULL);
      }

c.guessable-temp-file:
  match:
    - |
      #include <stdlib.h>

      void example(char *name)
      {
          mktemp(name);
      }
    - |
      #include <stddef.h>
      #include <stdio.h>

      char *example(void)
      {
          return tmpnam(NULL);
      }
  no_match:
    - |
      #include <stdlib.h>

      int example(char *name)
      {
          return mkstemp(name);
      }
    - |
      #include <stdio.h>

      FILE *example(void)
      {
          return tmpfile();
      }

c.check-then-open:
  match:
    - |
      #include <stddef.h>
      #include <stdio.h>
      #include <unistd.h>

      FILE *example(const char *path)
      {
          if (access(path, R_OK) != 0) {
              return NULL;
          }
          return fopen(path, "r");
      }
    - |
      #include <fcntl.h>
      #include <unistd.h>

      int example(const char *path)
      {
          if (access(path, W_OK) == 0) {
              return open(path, O_WRONLY);
          }
          return -1;
      }
  no_match:
    - |
      #include <stdio.h>

      FILE *example(const char *path)
      {
          return fopen(path, "r");
      }
    - |
      #include <unistd.h>

      int example(const char *path)
      {
          return access(path, F_OK) == 0;
      }

c.world-writable:
  match:
    - |
      #include <sys/stat.h>

      void example(const char *path)
      {
          chmod(path, 0666);
      }
    - |
      #include <sys/stat.h>

      void example(const char *path)
      {
          chmod(path, S_IRWXU | S_IWOTH);
      }
  no_match:
    - |
      #include <sys/stat.h>

      void example(const char *path)
      {
          chmod(path, 0600);
      }
    - |
      #include <sys/stat.h>

      void example(const char *path, mode_t mode)
      {
          chmod(path, mode & ~S_IWOTH);
      }

c.guessable-secret:
  match:
    - |
      #include <stdlib.h>

      void example(unsigned char *key)
      {
          key[0] = rand() % 256;
      }
    - |
      #include <stdlib.h>

      long example(void)
      {
          long token = random();
          return token;
      }
  no_match:
    - |
      #include <sys/random.h>

      int example(unsigned char *key)
      {
          return getrandom(key, 16, 0) == 16;
      }
    - |
      #include <stdlib.h>

      int example(void)
      {
          int roll = rand() % 6;
          return roll;
      }

c.unchecked-privilege-drop:
  match:
    - |
      #include <sys/types.h>
      #include <unistd.h>

      void example(uid_t user)
      {
          setuid(user);
      }
    - |
      #include <stdio.h>
      #include <unistd.h>

      void example(gid_t group)
      {
          setgid(group);
          puts("dropped");
      }
  no_match:
    - |
      #include <sys/types.h>
      #include <unistd.h>

      int example(uid_t user)
      {
          if (setuid(user) != 0) {
              return -1;
          }
          return 0;
      }
    - |
      #include <unistd.h>

      int example(gid_t group)
      {
          return setgid(group);
      }
    - |
      #include <sys/types.h>
      #include <unistd.h>

      int example(uid_t user)
      {
          int status = setuid(user);
          return status;
      }

c.realloc-over-pointer:
  match:
    - |
      #include <stddef.h>
      #include <stdlib.h>

      void example(char **text, size_t size)
      {
          *text = realloc(*text, size);
      }
    - |
      #include <stddef.h>
      #include <stdlib.h>

      int *example(int *items, size_t size)
      {
          items = (int *)realloc(items, size);
          return items;
      }
  no_match:
    - |
      #include <stddef.h>
      #include <stdlib.h>

      void example(char **text, size_t size)
      {
          char *grown = realloc(*text, size);
          if (grown != NULL) {
              *text = grown;
          }
      }
    - |
      #include <stddef.h>
      #include <stdlib.h>

      void *example(void *block, size_t size)
      {
          return realloc(block, size);
      }

c.freed-then-used:
  match:
    - |
      #include <stddef.h>
      #include <stdlib.h>
      #include <string.h>

      void example(char *text, size_t size)
      {
          free(text);
          memset(text, 0, size);
      }
    - |
      #include <stdlib.h>

      int example(int *items)
      {
          free(items);
          return items[0];
      }
  no_match:
    - |
      #include <stddef.h>
      #include <stdlib.h>
      #include <string.h>

      void example(char *text, size_t size)
      {
          memset(text, 0, size);
          free(text);
      }
    - |
      #include <stddef.h>
      #include <stdlib.h>

      char *example(char *text)
      {
          free(text);
          text = malloc(1);
          if (text != NULL) {
              text[0] = 0;
          }
          return text;
      }
    - |
      #include <stdlib.h>

      int example(int *items, int failed)
      {
          if (failed) {
              free(items);
              return -1;
          }
          return items[0];
      }

c.no-room-for-terminator:
  match:
    - |
      #include <stdlib.h>
      #include <string.h>

      char *example(const char *name)
      {
          char *copy = malloc(strlen(name));
          strcpy(copy, name);
          return copy;
      }
    - |
      #include <stdlib.h>
      #include <string.h>

      char *example(const char *name)
      {
          char *copy = (char *)malloc(strlen(name));
          return strcpy(copy, name);
      }
  no_match:
    - |
      #include <stddef.h>
      #include <stdlib.h>
      #include <string.h>

      char *example(const char *name)
      {
          char *copy = malloc(strlen(name) + 1);
          return copy ? strcpy(copy, name) : NULL;
      }
    - |
      #include <string.h>

      char *example(const char *name)
      {
          return strdup(name);
      }

c.secret-compared-early-exit:
  match:
    - |
      #include <string.h>

      int example(const char *password, const char *typed)
      {
          return strcmp(typed, password) == 0;
      }
    - |
      #include <string.h>

      int example(const void *hmac, const void *claimed)
      {
          return memcmp(hmac, claimed, 32) == 0;
      }
  no_match:
    - |
      #include <string.h>

      int example(const char *name)
      {
          return strcmp(name, "password") == 0;
      }
    - |
      #include <string.h>

      int example(const void *left, const void *right)
      {
          return memcmp(left, right, 4);
      }
