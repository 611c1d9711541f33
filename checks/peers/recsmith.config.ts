import * as r from "recsmith";

export default r.defineConfig({
  features: r
    .features({
      StockCode: "id",
      Quantity: "number",
      InvoiceDate: "time",
      UnitPrice: "number",
      CustomerID: "id",
      Country: "id",
    })
    .derive((c) => {
      const price = c.UnitPrice;
      const at = c.InvoiceDate;
      const byCountry = { by: c.Country };
      const week = { by: c.StockCode, at, last: "7d" } as const;
      const bulk = r.when(r.atLeast(c.Quantity, 12), price);
      return {
        index: r.categorify(c.StockCode, { minCount: 5 }),
        frequency: r.countEncode(c.StockCode),
        country: r.oneHot(c.Country),
        target: r.targetEncode(c.StockCode, r.less(c.Quantity, 0)),
        meanFilled: r.fillMean(bulk),
        medianFilled: r.fillMedian(bulk, byCountry),
        standard: r.standardize(price),
        standardByCountry: r.standardize(price, byCountry),
        unit: r.minMax(price),
        logged: r.log1p(price),
        gauss: r.gaussRank(price),
        decile: r.quantileBins(price, 10),
        binned: r.bins(price, [1, 2.5, 10]),
        winsorized: r.winsorize(price, byCountry),
        cut: r.cutOff(price),
        hour: r.hour(at, { zone: "Europe/London" }),
        weekday: r.weekday(at, { zone: "Australia/Sydney" }),
        month: r.month(at),
        count: r.count(week),
        sum: r.sum(price, week),
        mean: r.mean(price, week),
        min: r.min(price, week),
        max: r.max(price, week),
        deviation: r.deviation(price, week),
        distinct: r.distinctCount(c.Country, week),
        lag: r.lag(price, { by: c.StockCode, at }),
        sinceLast: r.timeSinceLast({ by: c.CustomerID, at }),
      };
    }),
});
