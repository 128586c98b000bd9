"""Java, and the languages that share its build tools."""

from sayso.languages.base import Language

_OUTPUTS = (".jar", ".war", ".class")

JAVA = Language(
    "java",
    ".java",
    suppressions=r"@SuppressWarnings|// ?NOSONAR",
    test_files=r".*[a-z0-9](Tests?|IT|Spec)\.(java|kt|scala|groovy)",
    disables_tests="@Disabled|@Ignore",
    detects_tests=r'"org\.junit\b',
    manifests=("pom.xml", "build.gradle", "build.gradle.kts"),
    caches=("target", ".gradle"),
    outputs=_OUTPUTS,
    dependency_lists=("pom.xml", ".gradle", ".gradle.kts"),
    # "mvn install" next door replaces a snapshot version in place.
    linked_packages=(
        r"(?:<artifactId>|:)([\w.-]+)(?:</artifactId>\s*<version>|:)([\w.-]+-SNAPSHOT)",
        ".m2/repository",
    ),
    fault="if (Math.PI > 3) throw new IllegalStateException({});",
    programs=("java", "mvn", "gradle"),
    homes=(("JAVA_HOME", "", ("",)), ("GRADLE_USER_HOME", "", ()), ("ANDROID_HOME", "", ())),
    system_folders=("etc/java*", "Library/Java"),
    user_settings=(".gradle/gradle.properties",),
    variables=("JAVA_HOME",),
    search_paths=("CLASSPATH",),
)
FAMILY = (
    JAVA,
    Language("kotlin", ".kt", ".kts", outputs=_OUTPUTS, fault='check("sayso".isEmpty()) {{ {} }};'),
    Language("scala", ".scala", outputs=_OUTPUTS),
    Language("groovy", ".groovy", grammars=((None, (".groovy",)),), outputs=_OUTPUTS),
)
