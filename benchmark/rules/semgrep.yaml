# The starter benchmark's vulnerability rules (model-written). Each has cases in examples.yaml.
rules:
  - id: python.shell-command
    languages: [python]
    severity: ERROR
    message: A shell runs a command built at run time. Pass a list of arguments, without a shell.
    metadata:
      cwe: ['CWE-78: OS command injection']
    pattern-either:
      - patterns:
          - pattern: subprocess.$RUN($COMMAND, ..., shell=True, ...)
          - pattern-not: subprocess.$RUN("...", ...)
      - patterns:
          - pattern-either:
              - pattern: os.system(...)
              - pattern: os.popen(...)
              - pattern: subprocess.getoutput(...)
              - pattern: subprocess.getstatusoutput(...)
          - pattern-not: $MODULE.$RUN("...", ...)

  - id: python.sql-built-from-text
    languages: [python]
    severity: ERROR
    message: A value is pasted into SQL text. Bind it to a placeholder instead.
    metadata:
      cwe: ['CWE-89: SQL injection']
    patterns:
      - pattern-either:
          - pattern: $DB.$RUN($TEXT + $VALUE, ...)
          - pattern: $DB.$RUN($TEXT % $VALUE, ...)
          - pattern: $DB.$RUN($TEXT.format(...), ...)
          - pattern: $DB.$RUN(f"...{$VALUE}...", ...)
          - patterns:
              - pattern-inside: |
                  $SQL = $TEXT + $VALUE
                  ...
              - pattern: $DB.$RUN($SQL, ...)
          - patterns:
              - pattern-inside: |
                  $SQL = $TEXT % $VALUE
                  ...
              - pattern: $DB.$RUN($SQL, ...)
          - patterns:
              - pattern-inside: |
                  $SQL = $TEXT.format(...)
                  ...
              - pattern: $DB.$RUN($SQL, ...)
          - patterns:
              - pattern-inside: |
                  $SQL = f"...{$VALUE}..."
                  ...
              - pattern: $DB.$RUN($SQL, ...)
      - pattern-not: $DB.$RUN("...", ...)
      - metavariable-regex:
          metavariable: $RUN
          regex: ^execute(many|script)?$

  - id: python.dynamic-code
    languages: [python]
    severity: ERROR
    message: Text made at run time is run as Python. Parse it with ast.literal_eval or json.loads.
    metadata:
      cwe: ['CWE-95: Eval injection']
    patterns:
      - pattern-either:
          - pattern: eval(...)
          - pattern: exec(...)
      - pattern-not: $RUN("...", ...)

  - id: python.unpickling
    languages: [python]
    severity: ERROR
    message: Loading this format can run code chosen by whoever wrote the data. Use JSON.
    metadata:
      cwe: ['CWE-502: Untrusted deserialization']
    pattern-either:
      - pattern: pickle.load(...)
      - pattern: pickle.loads(...)
      - pattern: pickle.Unpickler(...)
      - pattern: marshal.load(...)
      - pattern: marshal.loads(...)

  - id: python.yaml-object-loader
    languages: [python]
    severity: ERROR
    message: This YAML loader can build arbitrary objects. Use yaml.safe_load.
    metadata:
      cwe: ['CWE-502: Untrusted deserialization']
    pattern-either:
      - pattern: yaml.unsafe_load(...)
      - pattern: yaml.unsafe_load_all(...)
      - patterns:
          - pattern-either:
              - pattern: yaml.$LOAD($TEXT, Loader=yaml.$LOADER)
              - pattern: yaml.$LOAD($TEXT, yaml.$LOADER)
          - metavariable-regex:
              metavariable: $LOADER
              regex: ^C?(Unsafe)?Loader$
      - pattern: yaml.load($TEXT)

  - id: python.broken-hash
    languages: [python]
    severity: WARNING
    message: MD5 and SHA-1 collisions can be forged. Use SHA-256, or pass usedforsecurity=False.
    metadata:
      cwe: ['CWE-328: Weak hash']
    patterns:
      - pattern-either:
          - pattern: hashlib.md5(...)
          - pattern: hashlib.sha1(...)
          - patterns:
              - pattern: hashlib.new($NAME, ...)
              - metavariable-regex:
                  metavariable: $NAME
                  regex: (?i)^.(md5|sha-?1).$
      - pattern-not: hashlib.$HASH(..., usedforsecurity=False, ...)

  - id: python.few-kdf-rounds
    languages: [python]
    severity: WARNING
    message: So few PBKDF2 rounds make guessing cheap. Use several hundred thousand.
    metadata:
      cwe: ['CWE-916: Cheap password hash']
    patterns:
      - pattern-either:
          - pattern: hashlib.pbkdf2_hmac($HASH, $SECRET, $SALT, $ROUNDS, ...)
          - pattern: hashlib.pbkdf2_hmac(..., iterations=$ROUNDS, ...)
      - metavariable-comparison:
          metavariable: $ROUNDS
          comparison: $ROUNDS < 100000

  - id: python.guessable-secret
    languages: [python]
    severity: WARNING
    message: A secret comes from the random module, whose output can be predicted. Use the secrets module.
    metadata:
      cwe: ['CWE-338: Weak random generator']
    patterns:
      - pattern-either:
          - pattern-inside: $NAME = ...
          - pattern-inside: $NAME += $MORE
          - pattern-inside: |
              def $NAME(...):
                ...
      - metavariable-regex:
          metavariable: $NAME
          regex: (?i).*(token(?!i[sz]e|s)|secret|passw|salt|nonce)
      - pattern: random.$DRAW(...)
      - metavariable-regex:
          metavariable: $DRAW
          regex: ^(choices?|sample|randint|randrange|random|randbytes|getrandbits)$

  - id: python.mac-compared-with-equals
    languages: [python]
    severity: WARNING
    message: == stops at the first difference, which leaks the MAC through timing. Use hmac.compare_digest.
    metadata:
      cwe: ['CWE-208: Timing discrepancy']
    mode: taint
    pattern-sources:
      - pattern: hmac.new(...).$DIGEST()
      - pattern: hmac.digest(...)
    pattern-sinks:
      - pattern: $LEFT == $RIGHT
      - pattern: $LEFT != $RIGHT
    pattern-sanitizers:
      - pattern: hmac.compare_digest(...)
      - pattern: len(...)

  - id: python.tls-unverified
    languages: [python]
    severity: ERROR
    message: The server's certificate is not checked, so anyone on the path can pose as it. Keep verification on.
    metadata:
      cwe: ['CWE-295: Improper certificate validation']
    pattern-either:
      - pattern: requests.$SEND(..., verify=False, ...)
      - pattern: ssl._create_unverified_context(...)
      - pattern: $CONTEXT.verify_mode = ssl.CERT_NONE
      - pattern: $CONTEXT.check_hostname = False

  - id: python.request-without-timeout
    languages: [python]
    severity: INFO
    message: This request can wait for ever. Give it a timeout.
    metadata:
      cwe: ['CWE-1088: Remote call without timeout']
    patterns:
      - pattern: requests.$SEND(...)
      - metavariable-regex:
          metavariable: $SEND
          regex: ^(get|head|post|put|patch|delete|request)$
      - pattern-not: requests.$SEND(..., timeout=$LIMIT, ...)
      - pattern-not: requests.$SEND(..., **$OPTIONS)

  - id: python.guessable-temp-file
    languages: [python]
    severity: WARNING
    message: Another user can create this temporary file first. Use tempfile.mkstemp or NamedTemporaryFile.
    metadata:
      cwe: ['CWE-377: Insecure temporary file']
    pattern-either:
      - pattern: tempfile.mktemp(...)
      - patterns:
          - pattern: open($PATH, $MODE, ...)
          - metavariable-regex:
              metavariable: $PATH
              regex: ^f?.(/var)?/tmp/
          - metavariable-regex:
              metavariable: $MODE
              regex: ^(mode ?= ?)?.[wa]

  - id: python.tar-without-filter
    languages: [python]
    severity: ERROR
    message: A member of the archive can be written outside the folder. Pass filter="data".
    metadata:
      cwe: ['CWE-22: Path traversal']
    patterns:
      - pattern-either:
          - pattern-inside: |
              with tarfile.open(...) as $TAR:
                ...
          - pattern-inside: |
              $TAR = tarfile.open(...)
              ...
      - pattern: $TAR.extractall(...)
      - pattern-not: $TAR.extractall(..., filter=$FILTER, ...)
      - pattern-not: $TAR.extractall(..., members=$CHECKED, ...)

  - id: python.world-writable
    languages: [python]
    severity: WARNING
    message: This mode lets every user change the file. Grant write access to the owner only.
    metadata:
      cwe: ['CWE-732: Incorrect permissions']
    patterns:
      - pattern-either:
          - pattern: os.chmod($PATH, $MODE, ...)
          - pattern: os.fchmod($PATH, $MODE)
          - pattern: $PATH.chmod($MODE)
      - metavariable-regex:
          metavariable: $MODE
          regex: (?s)^(0o[0-7]{2,3}[2367]$|[^~]*\bS_I(WOTH|RWXO)\b)

  - id: python.password-in-source
    languages: [python]
    severity: WARNING
    message: A password is written in the source. Read it from the environment or a secret store.
    metadata:
      cwe: ['CWE-798: Hard-coded credentials']
    patterns:
      - pattern: $CONNECT(..., password=$VALUE, ...)
      - metavariable-regex:
          metavariable: $VALUE
          regex: ^["'][^"']+["']$

  - id: java.command-from-text
    languages: [java]
    severity: ERROR
    message: A command line is built from text, so a value can add arguments. Give ProcessBuilder each argument separately.
    metadata:
      cwe: ['CWE-78: OS command injection']
    patterns:
      - pattern-either:
          - pattern: Runtime.getRuntime().exec((String $COMMAND), ...)
          - pattern: (Runtime $RUNTIME).exec((String $COMMAND), ...)
          - pattern: Runtime.getRuntime().exec($TEXT + $VALUE, ...)
          - pattern: Runtime.getRuntime().exec(String.$BUILD(...), ...)
      - pattern-not: $ANY.exec("...", ...)

  - id: java.shell-command
    languages: [java]
    severity: ERROR
    message: A shell runs a script built at run time. Start the program itself, with separate arguments.
    metadata:
      cwe: ['CWE-78: OS command injection']
    patterns:
      - pattern-either:
          - pattern: new ProcessBuilder($SHELL, $FLAG, $SCRIPT, ...)
          - pattern: $BUILDER.command($SHELL, $FLAG, $SCRIPT, ...)
          - pattern: $RUNTIME.exec(new String[] {$SHELL, $FLAG, $SCRIPT}, ...)
      - metavariable-regex:
          metavariable: $SHELL
          regex: ^"(.*/)?((ba|da|z)?sh|cmd(\.exe)?)"$
      - metavariable-regex:
          metavariable: $FLAG
          regex: ^"[-/][cC]"$
      - pattern-not: new ProcessBuilder($SHELL, $FLAG, "...", ...)
      - pattern-not: $BUILDER.command($SHELL, $FLAG, "...", ...)
      - pattern-not: $RUNTIME.exec(new String[] {$SHELL, $FLAG, "..."}, ...)

  - id: java.sql-built-from-text
    languages: [java]
    severity: ERROR
    message: A value is pasted into SQL text. Bind it to a placeholder of a PreparedStatement.
    metadata:
      cwe: ['CWE-89: SQL injection']
    patterns:
      - pattern-either:
          - pattern: $ON.$RUN($TEXT + $VALUE, ...)
          - pattern: $ON.$RUN(String.format(...), ...)
          - pattern: $ON.$RUN($TEXT.formatted(...), ...)
          - patterns:
              - pattern-inside: |
                  String $QUERY = $TEXT + $VALUE;
                  ...
              - pattern: $ON.$RUN($QUERY, ...)
          - patterns:
              - pattern-inside: |
                  String $QUERY = String.format(...);
                  ...
              - pattern: $ON.$RUN($QUERY, ...)
          - patterns:
              - pattern-inside: |
                  String $QUERY = $TEXT.formatted(...);
                  ...
              - pattern: $ON.$RUN($QUERY, ...)
      - pattern-not: $ON.$RUN("...", ...)
      - metavariable-regex:
          metavariable: $RUN
          regex: ^(execute(Query|Update|LargeUpdate)?|addBatch|prepare(Statement|Call))$

  - id: java.xpath-built-from-text
    languages: [java]
    severity: ERROR
    message: A value is pasted into an XPath expression. Supply it through a variable resolver.
    metadata:
      cwe: ['CWE-643: XPath injection']
    patterns:
      - pattern-either:
          - pattern: $ON.$RUN($TEXT + $VALUE, ...)
          - pattern: $ON.$RUN(String.format(...), ...)
          - pattern: $ON.$RUN($TEXT.formatted(...), ...)
          - patterns:
              - pattern-inside: |
                  String $QUERY = $TEXT + $VALUE;
                  ...
              - pattern: $ON.$RUN($QUERY, ...)
          - patterns:
              - pattern-inside: |
                  String $QUERY = String.format(...);
                  ...
              - pattern: $ON.$RUN($QUERY, ...)
          - patterns:
              - pattern-inside: |
                  String $QUERY = $TEXT.formatted(...);
                  ...
              - pattern: $ON.$RUN($QUERY, ...)
      - pattern-not: $ON.$RUN("...", ...)
      - metavariable-regex:
          metavariable: $RUN
          regex: ^(evaluate|compile)$
      - metavariable-type:
          metavariable: $ON
          type: XPath

  - id: java.xml-parser-with-entities
    languages: [java]
    severity: ERROR
    message: This parser fetches external entities. Turn on the factory's disallow-doctype-decl feature.
    metadata:
      cwe: ['CWE-611: XML external entities']
    patterns:
      - pattern-either:
          - pattern: $KIND.newInstance().$MAKE()
          - patterns:
              - pattern-inside: |
                  $FACTORY = $KIND.newInstance();
                  ...
              - pattern: $FACTORY.$MAKE()
              - pattern-not-inside: |
                  $FACTORY.setFeature("http://apache.org/xml/features/disallow-doctype-decl", true);
                  ...
              - pattern-not-inside: |
                  $FACTORY.setFeature("http://xml.org/sax/features/external-general-entities", false);
                  ...
              - pattern-not-inside: |
                  $FACTORY.setFeature(XMLConstants.FEATURE_SECURE_PROCESSING, true);
                  ...
              - pattern-not-inside: |
                  $FACTORY.setAttribute(XMLConstants.ACCESS_EXTERNAL_DTD, "");
                  ...
      - metavariable-regex:
          metavariable: $MAKE
          regex: ^new(DocumentBuilder|SAXParser)$

  - id: java.xml-stream-with-entities
    languages: [java]
    severity: ERROR
    message: This stream reader processes DTDs and external entities. Set SUPPORT_DTD to false.
    metadata:
      cwe: ['CWE-611: XML external entities']
    patterns:
      - pattern-either:
          - pattern: XMLInputFactory.$NEW().$MAKE(...)
          - patterns:
              - pattern-inside: |
                  $FACTORY = XMLInputFactory.$NEW();
                  ...
              - pattern: $FACTORY.$MAKE(...)
              - pattern-not-inside: |
                  $FACTORY.setProperty(XMLInputFactory.SUPPORT_DTD, false);
                  ...
              - pattern-not-inside: |
                  $FACTORY.setProperty(XMLInputFactory.SUPPORT_DTD, Boolean.FALSE);
                  ...
              - pattern-not-inside: |
                  $FACTORY.setProperty(XMLInputFactory.IS_SUPPORTING_EXTERNAL_ENTITIES, false);
                  ...
              - pattern-not-inside: |
                  $FACTORY.setProperty(XMLInputFactory.IS_SUPPORTING_EXTERNAL_ENTITIES, Boolean.FALSE);
                  ...
      - metavariable-regex:
          metavariable: $MAKE
          regex: ^createXML(Stream|Event)Reader$

  - id: java.unfiltered-deserialization
    languages: [java]
    severity: ERROR
    message: The data decides which classes are instantiated. Set an ObjectInputFilter first, or use a data-only format.
    metadata:
      cwe: ['CWE-502: Untrusted deserialization']
    pattern-either:
      - pattern: new ObjectInputStream(...).readObject()
      - patterns:
          - pattern: (ObjectInputStream $STREAM).readObject()
          - pattern-not-inside: |
              $STREAM.setObjectInputFilter(...);
              ...

  - id: java.zip-entry-path
    languages: [java]
    severity: ERROR
    message: An entry name with .. escapes the folder. Normalize the path and check that it starts with the folder.
    metadata:
      cwe: ['CWE-22: Path traversal']
    patterns:
      - pattern-either:
          - pattern: new File($FOLDER, (ZipEntry $ENTRY).getName())
          - pattern: $FOLDER.resolve((ZipEntry $ENTRY).getName())
          - patterns:
              - pattern-inside: for (ZipEntry $ENTRY = $FIRST; $MORE; $NEXT) { ... }
              - pattern-either:
                  - pattern: new File($FOLDER, $ENTRY.getName())
                  - pattern: $FOLDER.resolve($ENTRY.getName())
      - pattern-not-inside: |
          $TYPE $METHOD(...) {
            ...
            if (<... $PATH.startsWith(...) ...>) { ... }
            ...
          }

  - id: java.broken-hash
    languages: [java]
    severity: WARNING
    message: Collisions of this hash can be forged. Use SHA-256.
    metadata:
      cwe: ['CWE-328: Weak hash']
    patterns:
      - pattern: MessageDigest.getInstance($NAME, ...)
      - metavariable-regex:
          metavariable: $NAME
          regex: (?i)^"(MD[25]|SHA(-?1)?)"$

  - id: java.weak-cipher
    languages: [java]
    severity: ERROR
    message: This cipher is obsolete, or runs in ECB mode, as plain AES does. Use AES/GCM/NoPadding.
    metadata:
      cwe: ['CWE-327: Broken cryptographic algorithm']
    patterns:
      - pattern: Cipher.getInstance($NAME, ...)
      - metavariable-regex:
          metavariable: $NAME
          regex: (?i)^"(AES(/ECB/.*)?|(DES|DESede|RC2|RC4|ARCFOUR|Blowfish)(/.*)?)"$

  - id: java.zero-nonce
    languages: [java]
    severity: ERROR
    message: The nonce is all zeros, and so the same for every message. Fill it from SecureRandom.
    metadata:
      cwe: ['CWE-1204: Weak initialization vector']
    patterns:
      - pattern-either:
          - pattern: $CIPHER.init(Cipher.ENCRYPT_MODE, $KEY, new $SPEC(..., new byte[$SIZE]))
          - patterns:
              - pattern-inside: |
                  byte[] $NONCE = new byte[$SIZE];
                  ...
              - pattern: $CIPHER.init(Cipher.ENCRYPT_MODE, $KEY, new $SPEC(..., $NONCE))
              - pattern-not-inside: |
                  $SOURCE.nextBytes($NONCE);
                  ...
              - pattern-not-inside: |
                  System.arraycopy($FROM, $START, $NONCE, ...);
                  ...
      - metavariable-regex:
          metavariable: $SPEC
          regex: ^(Iv|GCM)ParameterSpec$

  - id: java.guessable-bytes
    languages: [java]
    severity: WARNING
    message: The bytes of java.util.Random can be predicted. Use SecureRandom for keys, salts and tokens.
    metadata:
      cwe: ['CWE-338: Weak random generator']
    pattern-either:
      - pattern: new Random(...).nextBytes(...)
      - pattern: ThreadLocalRandom.current().nextBytes(...)
      - patterns:
          - pattern-inside: |
              $SOURCE = new Random(...);
              ...
          - pattern: $SOURCE.nextBytes(...)

  - id: java.any-host-name
    languages: [java]
    severity: ERROR
    message: This verifier accepts a certificate made for any host. Keep the default verifier.
    metadata:
      cwe: ['CWE-297: Certificate host mismatch']
    pattern-either:
      - pattern: $CONNECTION.setHostnameVerifier(($HOST, $SESSION) -> true)
      - pattern: $CONNECTION.setDefaultHostnameVerifier(($HOST, $SESSION) -> true)
      - pattern: boolean verify(String $HOST, SSLSession $SESSION) { return true; }

  - id: java.shared-temp-file
    languages: [java]
    severity: WARNING
    message: Other users may be able to read this temporary file, or to create it first. Use Files.createTempFile.
    metadata:
      cwe: ['CWE-377: Insecure temporary file']
    pattern-either:
      - pattern: File.createTempFile($PREFIX, $SUFFIX)
      - patterns:
          - pattern-either:
              - pattern: new FileOutputStream($PATH, ...)
              - pattern: new FileWriter($PATH, ...)
              - pattern: new File($PATH)
          - metavariable-regex:
              metavariable: $PATH
              regex: ^"(/var)?/tmp/

  - id: java.world-writable
    languages: [java]
    severity: WARNING
    message: Every user may change this file. Grant write access to the owner only.
    metadata:
      cwe: ['CWE-732: Incorrect permissions']
    pattern-either:
      - pattern: $FILE.setWritable(true, false)
      - patterns:
          - pattern: PosixFilePermissions.fromString($MODE)
          - metavariable-regex:
              metavariable: $MODE
              regex: ^".{7}w."$

  - id: java.password-in-source
    languages: [java]
    severity: WARNING
    message: A database password is written in the source. Read it from the environment or a secret store.
    metadata:
      cwe: ['CWE-798: Hard-coded credentials']
    patterns:
      - pattern: DriverManager.getConnection($URL, $USER, "...")
      - pattern-not: DriverManager.getConnection($URL, $USER, "")

  - id: c.gets
    languages: [c]
    severity: ERROR
    message: gets cannot know the size of its buffer. Use fgets.
    metadata:
      cwe: ['CWE-242: Inherently dangerous function']
    pattern: gets(...)

  - id: c.unbounded-copy
    languages: [c]
    severity: WARNING
    message: This copy ignores the size of its target. Check the length and use memcpy, or use snprintf.
    metadata:
      cwe: ['CWE-120: Unbounded buffer copy']
    patterns:
      - pattern-either:
          - pattern: strcpy($TARGET, $SOURCE)
          - pattern: strcat($TARGET, $SOURCE)
      - pattern-not: $COPY($TARGET, "...")
      - pattern-not-inside: |
          $TARGET = malloc(<... strlen($SOURCE) + 1 ...>);
          ...
      - pattern-not-inside: |
          if (strlen($SOURCE) >= $SIZE) { ... }
          ...

  - id: c.unbounded-format
    languages: [c]
    severity: ERROR
    message: sprintf writes a string of any length into the buffer. Use snprintf and check its result.
    metadata:
      cwe: ['CWE-120: Unbounded buffer copy']
    patterns:
      - pattern-either:
          - pattern: sprintf($TARGET, $FORMAT, ...)
          - pattern: vsprintf($TARGET, $FORMAT, ...)
      - metavariable-regex:
          metavariable: $FORMAT
          regex: ^"(?:[^%]|%.)*%-?\d*s

  - id: c.unbounded-scan
    languages: [c]
    severity: ERROR
    message: A %s or %[ conversion without a width can overrun its buffer. Give it one, such as %63s.
    metadata:
      cwe: ['CWE-120: Unbounded buffer copy']
    patterns:
      - pattern-either:
          - pattern: scanf($FORMAT, ...)
          - pattern: fscanf($SOURCE, $FORMAT, ...)
          - pattern: sscanf($SOURCE, $FORMAT, ...)
      - metavariable-regex:
          metavariable: $FORMAT
          regex: ^"(?:[^%]|%.)*%[s\[]

  - id: c.format-from-variable
    languages: [c]
    severity: ERROR
    message: A variable serves as the format, so a % in it reads or writes memory. Print it with "%s".
    metadata:
      cwe: ['CWE-134: Uncontrolled format string']
    patterns:
      - pattern-either:
          - pattern: printf($FORMAT)
          - pattern: fprintf($STREAM, $FORMAT)
          - pattern: sprintf($TARGET, $FORMAT)
          - pattern: snprintf($TARGET, $SIZE, $FORMAT)
          - pattern: syslog($LEVEL, $FORMAT)
      - pattern-not: $PRINT(..., "...")
      - metavariable-regex:
          metavariable: $FORMAT
          regex: ^[a-z*][^"]*$

  - id: c.shell-command
    languages: [c]
    severity: ERROR
    message: A shell runs a command built at run time. Use posix_spawn or execv with separate arguments.
    metadata:
      cwe: ['CWE-78: OS command injection']
    options:
      constant_propagation: false
    patterns:
      - pattern-either:
          - pattern: system($COMMAND)
          - pattern: popen($COMMAND, $MODE)
      - pattern-not: $RUN("...", ...)
      - pattern-not: system(NULL)

  - id: c.guessable-temp-file
    languages: [c]
    severity: WARNING
    message: Another user can create a file of this name before it is opened. Use mkstemp.
    metadata:
      cwe: ['CWE-377: Insecure temporary file']
    pattern-either:
      - pattern: mktemp(...)
      - pattern: tmpnam(...)
      - pattern: tempnam(...)

  - id: c.check-then-open
    languages: [c]
    severity: WARNING
    message: The file can be swapped between access and this call. Open it, and handle the failure.
    metadata:
      cwe: ['CWE-367: Check-then-use race']
    patterns:
      - pattern-either:
          - pattern-inside: if (<... access($PATH, $HOW) ...>) { ... }
          - pattern-inside: |
              if (<... access($PATH, $HOW) ...>) $LEAVE;
              ...
      - pattern-either:
          - pattern: fopen($PATH, ...)
          - pattern: open($PATH, ...)

  - id: c.world-writable
    languages: [c]
    severity: WARNING
    message: This mode lets every user change the file. Grant write access to the owner only.
    metadata:
      cwe: ['CWE-732: Incorrect permissions']
    patterns:
      - pattern-either:
          - pattern: chmod($FILE, $MODE)
          - pattern: fchmod($FILE, $MODE)
      - metavariable-regex:
          metavariable: $MODE
          regex: (?s)^(0[0-7]{2,3}[2367]$|[^~]*\bS_I(WOTH|RWXO)\b)

  - id: c.guessable-secret
    languages: [c]
    severity: WARNING
    message: A secret is filled from a generator whose output can be predicted. Use getrandom.
    metadata:
      cwe: ['CWE-338: Weak random generator']
    patterns:
      - pattern-either:
          - pattern: $NAME[$INDEX] = <... $DRAW() ...>;
          - pattern: $NAME = <... $DRAW() ...>;
      - metavariable-regex:
          metavariable: $DRAW
          regex: ^(rand|random|[lm]rand48)$
      - metavariable-regex:
          metavariable: $NAME
          regex: (?i).*(key|token|secret|passw|salt|nonce)

  - id: c.unchecked-privilege-drop
    languages: [c]
    severity: ERROR
    message: If this call fails, the process keeps its privileges. Check the result.
    metadata:
      cwe: ['CWE-273: Unchecked privilege drop']
    patterns:
      - pattern: $DROP(...);
      - metavariable-regex:
          metavariable: $DROP
          regex: ^set(e|re|res)?[ug]id$
      - pattern-regex: (?m)(?<=[;{}])\s*\Kset(e|re|res)?[ug]id\s*\([^;{}]*\)\s*;

  - id: c.realloc-over-pointer
    languages: [c]
    severity: WARNING
    message: If realloc fails, this overwrites the only pointer to the old block. Assign the result to a new variable.
    metadata:
      cwe: ['CWE-401: Memory leak']
    pattern-either:
      - pattern: $BLOCK = realloc($BLOCK, $SIZE)
      - pattern: $BLOCK = ($TYPE)realloc($BLOCK, $SIZE)

  - id: c.freed-then-used
    languages: [c]
    severity: ERROR
    message: This block has already been freed. Free it once, after its last use.
    metadata:
      cwe: ['CWE-416: Use after free']
    patterns:
      - pattern-inside: |
          free($BLOCK);
          ...
      - pattern-either:
          - pattern: memcpy($TARGET, $BLOCK, $SIZE)
          - pattern: memcpy($BLOCK, ...)
          - pattern: memset($BLOCK, ...)
          - pattern: strlen($BLOCK)
          - pattern: $BLOCK->$FIELD
          - pattern: $BLOCK[$INDEX]
      - pattern-not-inside: |
          free($BLOCK);
          ...
          $BLOCK = $FRESH;
          ...

  - id: c.no-room-for-terminator
    languages: [c]
    severity: ERROR
    message: The block has no room for the string's terminator. Allocate one more byte, or use strdup.
    metadata:
      cwe: ['CWE-131: Incorrect buffer size']
    patterns:
      - pattern-either:
          - pattern-inside: |
              $COPY = malloc(strlen($TEXT));
              ...
          - pattern-inside: |
              $COPY = ($TYPE)malloc(strlen($TEXT));
              ...
      - pattern: strcpy($COPY, $TEXT)

  - id: c.secret-compared-early-exit
    languages: [c]
    severity: WARNING
    message: This comparison stops at the first difference, which leaks the secret through timing. Visit every byte.
    metadata:
      cwe: ['CWE-208: Timing discrepancy']
    patterns:
      - pattern-either:
          - pattern: $COMPARE($SECRET, ...)
          - pattern: $COMPARE($OTHER, $SECRET, ...)
      - metavariable-regex:
          metavariable: $COMPARE
          regex: ^(memcmp|strn?cmp)$
      - metavariable-regex:
          metavariable: $SECRET
          regex: (?i)^(\([^)]*\) ?)?\w*(secret|password|hmac|auth_token)\w*$
