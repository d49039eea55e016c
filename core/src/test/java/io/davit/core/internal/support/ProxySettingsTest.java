package io.davit.core.internal.support;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.core.internal.support.ProxySettings.Login;
import io.davit.core.internal.support.ProxySettings.Proxy;
import java.net.URI;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ProxySettingsTest {
  private static final String SITE = "https://api.corp.example";

  private static Optional<Proxy> proxyFor(String uri, Map<String, String> environment) {
    return ProxySettings.of(environment).proxyFor(URI.create(uri));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ''                         | https://api.corp.example      | true
          *                          | https://api.corp.example      | false
          a.test, *.corp.example     | https://api.corp.example      | false
          *.corp.example             | https://corp.example          | true
          .corp.example              | https://API.corp.example      | false
          .corp.example              | https://corp.example          | true
          Corp.Example               | https://corp.example          | false
          corp.example               | https://a.b.corp.example      | false
          corp.example               | https://notcorp.example       | true
          corp.example:443           | https://api.corp.example      | false
          corp.example:443           | https://api.corp.example:6443 | true
          192.0.2.0/24               | https://192.0.2.7:6443        | false
          192.0.2.0/24               | https://198.51.100.7          | true
          192.0.2.7:6443             | https://192.0.2.7:6443        | false
          192.0.2.7:6443             | https://192.0.2.7             | true
          2.7                        | https://192.0.2.7             | true
          2001:db8::/32              | https://[2001:db8::1]         | false
          2001:db8:0::1              | https://[2001:db8::1]         | false
          [2001:db8::1]:443          | https://[2001:db8::1]         | false
          [2001:db8::1]:80           | https://[2001:db8::1]         | true
          ,:80,/,192.0.2.0/99,*x,[,. | https://api.corp.example      | true
          ''                         | https://localhost:6443        | false
          ''                         | https://127.0.0.9             | false
          ''                         | https://[::1]                 | false
          """)
  void followsNoProxy(String noProxy, String uri, boolean proxied) {
    Map<String, String> environment = Map.of("HTTPS_PROXY", "proxy:3128", "no_proxy", noProxy);

    assertEquals(proxied, proxyFor(uri, environment).isPresent());
  }

  @Test
  void takesTheVariableOfTheSchemeAndPrefersUpperCase() {
    Map<String, String> environment =
        Map.of("HTTPS_PROXY", "a:1", "https_proxy", "b:2", "HTTP_PROXY", "", "http_proxy", "c:3");

    assertEquals("http://a:1", proxyFor(SITE, environment).orElseThrow().url());
    assertEquals("http://c:3", proxyFor("http://site.test", environment).orElseThrow().url());
    assertEquals(Optional.empty(), proxyFor(SITE, Map.of("HTTP_PROXY", "c:3")));
  }

  @ParameterizedTest
  @CsvSource({
    "proxy, http://proxy:80",
    "' HTTP://my_proxy:3128/ ', http://my_proxy:3128",
    "https://proxy, https://proxy:443",
    "socks5://[2001:db8::1], socks5://[2001:db8::1]:1080"
  })
  void readsAProxysUrl(String value, String url) {
    assertEquals(url, proxyFor(SITE, Map.of("HTTPS_PROXY", value)).orElseThrow().url());
  }

  @Test
  void decodesALoginAndNeverPrintsIt() {
    Proxy proxy =
        proxyFor(SITE, Map.of("HTTPS_PROXY", "http://ann:p%40ss+w@rd@proxy:3128")).orElseThrow();
    Login login = proxy.login().orElseThrow();

    assertEquals("ann", login.user().reveal());
    assertEquals("p@ss+w@rd", login.password().reveal());
    assertEquals("the proxy http://proxy:3128 (HTTPS_PROXY)", proxy.toString());
    assertFalse(login.toString().contains("w@rd"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"ftp://u:hunter2@p", "u:hunter2@p:99999", "u:%hunter2@p", "http://u:hunter2@"})
  void namesABadVariableOnlyWhereItApplies(String value) {
    Map<String, String> environment = Map.of("https_proxy", value, "NO_PROXY", "direct.test");

    StorageException error =
        assertThrows(StorageException.class, () -> proxyFor(SITE, environment));

    assertEquals(ErrorKind.INVALID, error.kind());
    assertTrue(error.toString().contains("https_proxy"));
    assertFalse(error.toString().contains("hunter2"));
    assertNull(error.getCause());
    assertEquals(Optional.empty(), proxyFor("https://direct.test", environment));
  }
}
