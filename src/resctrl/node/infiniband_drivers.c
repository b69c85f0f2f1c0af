/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The counters that drivers keep under names of their own. */

#include "src/resctrl/node/infiniband_drivers.h"

#include "src/resctrl/base/file.h"

#define MOST_NAMES 10

/*
 * The files in hw_counters/ of bnxt_re, cxgb4, efa, erdma, hfi1, hns, ionic,
 * irdma, mana, mlx5 and rxe, and in Slingshot's telemetry/. A counter is the
 * sum of those that a port has: no driver has two names for the same thing.
 */
static const struct {
	sres_ib_counter_t counter;
	int scale;
	const char *names[MOST_NAMES];
} files[] = {
	{ SRES_IB_RX_BYTES,
	  1,
	  { "rx_bytes", "rcvd_bytes", "rx_bytes_cnt", "ip4InOctets",
	    "ip6InOctets", "rx_rdma_ucast_bytes", "rx_rdma_mcast_bytes",
	    "hni_sts_rx_ok_octets" } },
	{ SRES_IB_TX_BYTES,
	  1,
	  { "tx_bytes", "sent_bytes", "tx_bytes_cnt", "ip4OutOctets",
	    "ip6OutOctets", "tx_rdma_ucast_bytes", "tx_rdma_mcast_bytes",
	    "hni_sts_tx_ok_octets" } },
	{ SRES_IB_RX_BYTES, 4, { "RxWords" } },
	{ SRES_IB_TX_BYTES, 4, { "TxWords" } },
	{ SRES_IB_RX_PACKETS,
	  1,
	  { "rx_pkts", "rx_pkt", "rx_packets", "rcvd_pkts", "rx_packets_cnt",
	    "ip4InPkts", "ip6InPkts", "rx_rdma_ucast_pkts",
	    "rx_rdma_mcast_pkts" } },
	{ SRES_IB_TX_PACKETS,
	  1,
	  { "tx_pkts", "tx_pkt", "tx_packets", "sent_pkts", "tx_packets_cnt",
	    "ip4OutPkts", "ip6OutPkts", "tx_rdma_ucast_pkts",
	    "tx_rdma_mcast_pkts" } },
	{ SRES_IB_RX_DISCARDS, 1, { "rx_drops" } },
	{ SRES_IB_LINK_DOWNED, 1, { "link_downed" } },
	{ SRES_IB_RETRANSMISSIONS,
	  1,
	  { "roce_adp_retrans", "retrans_pkts", "RetransSegs", "ip4RetransSegs",
	    "ip6RetransSegs", "tx_rdma_retx_pkts" } },
	{ SRES_IB_OUT_OF_SEQUENCE,
	  1,
	  { "out_of_sequence", "out_of_seq_request", "responder_oos",
	    "resp_rx_outouf_seq" } },
	{ SRES_IB_SEQUENCE_ERRORS,
	  1,
	  { "packet_seq_err", "rcvd_seq_err", "requester_oos_nak",
	    "req_rx_pkt_seq_err" } },
	{ SRES_IB_ACK_TIMEOUTS,
	  1,
	  { "local_ack_timeout_err", "retrans_timeout_events",
	    "requester_timeout", "tx_rdma_ack_timeout" } },
	{ SRES_IB_OUT_OF_BUFFER, 1, { "out_of_buffer" } },
};

static bool _has_source(const sres_ib_port_t *port, size_t among,
			sres_ib_counter_t counter)
{
	for (size_t i = 0; i < among; i++)
		if (port->sources.at[i].counter == counter)
			return true;
	return false;
}

extern void sres_ib_add_sources(sres_ib_port_t *port, const char *directory)
{
	size_t before = port->sources.count;
	sres_names_t present = { 0 };

	sres_dir_list(&present, SRES_DIR_ALL, NULL, "%s", directory);
	for (size_t i = 0; i < SRES_COUNT(files); i++) {
		if (_has_source(port, before, files[i].counter))
			continue;
		for (const char *const *name = files[i].names; *name; name++)
			if (sres_names_has(&present, *name))
				*sres_vec_push(
					&port->sources) = (sres_ib_source_t) {
					files[i].counter, files[i].scale,
					sres_format("%s/%s", directory, *name)
				};
	}
	sres_names_free(&present);
}
