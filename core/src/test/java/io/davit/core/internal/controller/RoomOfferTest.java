package io.davit.core.internal.controller;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.Pool;
import io.davit.core.Room;
import io.davit.core.internal.controller.PolledRooms.Outcome;
import io.davit.core.internal.controller.PolledRooms.Reading;
import io.davit.core.internal.controller.PolledRooms.Site;
import io.davit.core.internal.volumes.PoolRoom;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RoomOfferTest {
  /** Each word is one node; {@code +} joins its pools, and {@code !} marks it as cordoned. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          thick:5 thick:9        | 5 9
          thick:0                | 0
          thick:5+thick:7        | 7
          limited:5 limited:9    | 5 9
          thin:5                 | any
          thin:0                 | any
          thin:5 thin:9 thin:0   | 5 any 0
          thin:9 thin:9          | any any
          capped:5 capped:9      | 5 100
          thin:5 !thin:9         | any any
          !thin:5 !thin:9        | 5 any
          thin:9 pending         | 9 -
          thin:9 late            | 9 0
          late                   | any
          unknown thin:9         | any 9
          blank thick:9          | any 9
          failed thin:9          | 0 any
          failed thick:0         | 0 0
          failed failed          | any any
          failed pending         | - -
          failed pending thick:9 | 0 - 9
          """)
  void theLargestClaimThatEachNodeIsOffered(String nodes, String expected) {
    List<Reading> readings = new ArrayList<>();
    for (String word : nodes.split(" ", -1)) {
      readings.add(reading(word, readings.size()));
    }

    Map<Site, String> offered = new HashMap<>();
    for (RoomOffer offer : RoomOffer.of(readings, site -> !site.where().contains("!"))) {
      long bytes = offer.largestBytes();
      offered.put(offer.site(), bytes == RoomOffer.ANY_SIZE ? "any" : Long.toString(bytes));
    }

    assertThat(readings)
        .map(one -> offered.getOrDefault(one.site(), "-"))
        .containsExactly(expected.split(" ", -1));
  }

  @Test
  void theRoomOfSeveralPoolsIsTheirSumOnlyIfEachIsKnown() {
    assertThat(reading("thick:5+thin:7", 0).availableBytes()).hasValue(12);
    assertThat(reading("thick:5+blank", 0).availableBytes()).isEmpty();
    assertThat(reading("thick:5+thick:" + Long.MAX_VALUE, 0).availableBytes())
        .hasValue(Long.MAX_VALUE);
  }

  private static Reading reading(String word, int number) {
    Site site = new Site(Optional.empty(), Optional.of(word + number));
    return word.matches("pending|late|unknown|failed")
        ? Reading.of(site, Outcome.valueOf(word.toUpperCase(Locale.ROOT)))
        : new Reading(
            site,
            Outcome.ANSWERED,
            Stream.of(word.replace("!", "").split("\\+", -1)).map(RoomOfferTest::room).toList());
  }

  private static Room room(String text) {
    Pool.Builder pool = Pool.builder(text).thin(!text.startsWith("thick"));
    if (text.equals("blank")) {
      return new PoolRoom(pool.build(), Optional.empty());
    }
    long bytes = Long.parseLong(text.substring(text.indexOf(':') + 1));
    if (text.startsWith("limited")) {
      pool.totalBytes(50).freeBytes(1).promisedBytes(100 - bytes);
      return new PoolRoom(pool.build(), Optional.of(BigDecimal.valueOf(2)));
    }
    if (text.startsWith("capped")) {
      pool.largestVolumeBytes(100);
    }
    return new PoolRoom(pool.freeBytes(bytes).build(), Optional.empty());
  }
}
